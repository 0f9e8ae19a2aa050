"""Leiden, k-means and spectral methods: plain algorithms on arrays."""
