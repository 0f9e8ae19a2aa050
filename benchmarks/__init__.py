"""Accuracy and speed benchmarks. Each module is a program."""
