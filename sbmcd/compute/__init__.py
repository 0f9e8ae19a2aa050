"""Threads and vector instructions for work on arrays, without torch."""
