"""Objectives over a network's outputs, which also work in any PyTorch training loop."""

from sbmcd.neural.losses.baselines import dmon, link, markov, mincut, nocd
from sbmcd.neural.losses.sbm import (
    bernoulli,
    bernoulli_dc,
    match,
    poisson,
    poisson_dc,
    soft_memberships,
)
from sbmcd.neural.losses.sums import GraphSums

__all__ = [
    "GraphSums",
    "bernoulli",
    "bernoulli_dc",
    "dmon",
    "link",
    "markov",
    "match",
    "mincut",
    "nocd",
    "poisson",
    "poisson_dc",
    "soft_memberships",
]
