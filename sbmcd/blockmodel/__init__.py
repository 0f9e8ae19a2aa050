"""Starts, refinement and the choice of k."""
