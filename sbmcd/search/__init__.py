"""Candidate partitions at all scales, and the choice among them."""
