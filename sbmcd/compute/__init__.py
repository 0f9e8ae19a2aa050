"""Threads and compiled kernels for work on arrays, without torch."""
