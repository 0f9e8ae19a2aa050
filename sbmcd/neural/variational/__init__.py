"""Variational graph autoencoders: a code for each node, from which its edges are decoded."""
