"""Encoders, losses and training. The only importer of torch."""
