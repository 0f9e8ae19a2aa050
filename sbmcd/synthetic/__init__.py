"""Graphs with planted communities."""
