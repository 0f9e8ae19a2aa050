"""Edges from each format that holds a graph."""
