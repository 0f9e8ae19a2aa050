"""Degree-corrected stochastic block models with features and overlap (the paper's Appendix C)."""

import os

import numpy as np
from scipy import sparse

from sbmcd.config.generate import GenerateOptions
from sbmcd.core.graph import Features, Graph
from sbmcd.core.ids import numbered
from sbmcd.core.membership import Membership, one_hot
from sbmcd.errors import InputError
from sbmcd.synthetic.pairs import add_pairs

_SIZE_SPREAD = 0.15
"""The standard deviation of the communities' sizes, as a share of their mean."""


def generate(options: GenerateOptions) -> tuple[Graph, Membership]:
    """A simple undirected graph on nodes "0", "1", ..., and the communities planted in it."""
    _check_memory(options)
    rng = np.random.default_rng(options.seed)
    members = _members(options, rng)
    adjacency = _adjacency(members, options, rng)
    features = _features(members, options.feature_dim, rng) if options.feature_dim else None
    ids = numbered(options.nodes)
    return Graph(ids, adjacency, features=features), Membership(ids, members)


def _check_memory(options: GenerateOptions) -> None:
    need = 100 * options.edges + options.nodes * (300 + 16 * options.feature_dim)
    if hasattr(os, "sysconf"):
        have = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if need > have:
            raise InputError(
                f"{options.nodes:,} nodes, {options.edges:,} edges and {options.feature_dim:,} "
                f"features need about {need / 1e9:,.0f} GB, and this machine has "
                f"{have / 1e9:,.0f} GB. Lower --nodes, --avg-degree or --feature-dim."
            )


def _members(options: GenerateOptions, rng: np.random.Generator) -> sparse.csr_array:
    """Nodes x communities, largest first. Sizes are normal, and a node's id tells nothing."""
    n, k = options.nodes, options.k
    shares = 1 + _SIZE_SPREAD * rng.standard_normal(k).clip(-3, 3)
    sizes = 2 + np.diff(np.rint(np.cumsum(shares) / shares.sum() * (n - 2 * k)), prepend=0)
    first = rng.permutation(np.repeat(np.arange(k), sizes.astype(int)))
    second = np.full(n, -1)
    both = rng.choice(n, round(options.overlap * n), replace=False)
    second[both] = (first[both] + rng.integers(1, k, len(both))) % k
    members = one_hot(first, k) + one_hot(second, k)
    return members[:, np.argsort(-members.sum(axis=0), kind="stable")].sorted_indices()


def _adjacency(
    members: sparse.csr_array, options: GenerateOptions, rng: np.random.Generator
) -> sparse.csr_array:
    """Edges inside the communities, then the `mixing` share between any two nodes."""
    n, tail = options.nodes, options.degree_exponent - 1
    # A power law from 1 to sqrt(n), in quarters. A node brings all of it to each community.
    weight = (1 - rng.random(n) * (1 - n ** (-tail / 2))) ** (-1 / tail)
    propensity = (sparse.diags_array(4 * weight) @ members).astype(np.int64).tocsc()
    anywhere = sparse.csc_array(propensity.sum(axis=1)[:, None])

    inside = round((1 - options.mixing) * options.edges)
    keys = add_pairs(np.empty(0, np.int64), inside, propensity, rng)
    if len(keys) < inside:
        most = np.floor(20 * len(keys) / (1 - options.mixing) / n) / 10
        raise InputError(
            f"{inside:,} edges do not fit inside {options.k} communities that have "
            f"{len(keys):,} pairs of nodes. Use --avg-degree {most:g} or less, "
            "or lower --k, or raise --nodes or --mixing."
        )
    keys = add_pairs(keys, options.edges - inside, anywhere, rng)

    index = sparse.get_index_dtype(maxval=max(n, 2 * len(keys)))
    starts = np.searchsorted(keys, np.arange(n + 1) * n).astype(index)
    upper = sparse.csr_array((np.ones(len(keys), bool), (keys % n).astype(index), starts), (n, n))
    both = upper + upper.T
    return sparse.csr_array((np.ones(both.nnz), both.indices, both.indptr), (n, n))


def _features(members: sparse.csr_array, width: int, rng: np.random.Generator) -> Features:
    """A node's features are the mean of one draw from each of its communities' Gaussians."""
    n, k = members.shape
    means, deviations = rng.standard_normal((2, k, width), np.float32)
    average = (sparse.diags_array(1 / members.sum(axis=1)) @ members).astype(np.float32)
    matrix = rng.standard_normal((n, width), np.float32)
    matrix *= np.sqrt(average.power(2) @ deviations**2)
    matrix += average @ means
    return Features(matrix.round(3), encoding={}, names=tuple(f"x{i}" for i in range(width)))
