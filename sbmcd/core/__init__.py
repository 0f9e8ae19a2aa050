"""The frozen values that pass between the stages. Nothing here imports torch."""
