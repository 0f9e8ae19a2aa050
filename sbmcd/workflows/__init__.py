"""The order of the steps behind each command."""
