"""Draws distinct pairs of nodes from a degree-corrected block model, in near-linear time.

A pair u < v of n nodes is the key u * n + v. `propensity` is nodes x groups and holds small
integers. A pair's rate is the sum, over the groups that it shares, of its two propensities' product
divided by the group's total.
"""

import numpy as np
from scipy import sparse

_SPARSE_BELOW = 1 / 3
"""The share of pairs up to which redrawing repeats is cheaper than listing every pair."""


def add_pairs(
    taken: np.ndarray, count: int, propensity: sparse.csc_array, rng: np.random.Generator
) -> np.ndarray:
    """The sorted keys `taken` with `count` new ones, or with all there are if that is fewer."""
    if count == 0:
        return taken
    sizes = np.diff(propensity.indptr).astype(float)
    if len(taken) + count > _SPARSE_BELOW * (sizes @ (sizes - 1)) / 2:
        return _merge(taken, np.sort(_choose_from_all(taken, count, propensity, rng)))

    goal, yield_rate = len(taken) + count, 1.0
    while missing := goal - len(taken):
        draws = min(int(1.05 * missing / yield_rate), 2 * goal) + 16
        keys = np.sort(_draw(draws, propensity, rng))
        keys = keys[(np.diff(keys, prepend=-1) > 0) & ~_among(keys, taken)]
        yield_rate = (len(keys) + 1) / draws
        surplus = rng.choice(len(keys), max(len(keys) - missing, 0), replace=False)
        taken = _merge(taken, np.delete(keys, surplus))
    return taken


def _draw(draws: int, propensity: sparse.csc_array, rng: np.random.Generator) -> np.ndarray:
    """Keys with repeats: one end from anywhere and the other from its group; loops are dropped."""
    weight = propensity.data
    first = rng.multinomial(draws, weight / weight.sum())
    per_group = np.add.reduceat(first, propensity.indptr[:-1])
    totals = propensity.sum(axis=0)
    stub = (rng.random(draws) * np.repeat(totals, per_group)).astype(np.int64)
    stub += np.repeat(np.cumsum(totals) - totals, per_group)
    nodes = propensity.indices.astype(np.int32)
    u, v = np.repeat(nodes, first), np.repeat(nodes, weight)[stub]
    return (np.minimum(u, v).astype(np.int64) * propensity.shape[0] + np.maximum(u, v))[u != v]


def _choose_from_all(
    taken: np.ndarray, count: int, propensity: sparse.csc_array, rng: np.random.Generator
) -> np.ndarray:
    """Each free pair waits an exponential time at its rate, and the first `count` are chosen."""
    shares = propensity @ sparse.diags_array(1 / propensity.sum(axis=0))
    rates = (shares @ propensity.T).tocoo(copy=False)
    upper = rates.row < rates.col
    keys = rates.row[upper].astype(np.int64) * propensity.shape[0] + rates.col[upper]
    free = ~_among(keys, taken)
    keys, waits = keys[free], rng.exponential(1 / rates.data[upper][free])
    return keys if len(keys) <= count else keys[np.argpartition(waits, count)[:count]]


def _among(keys: np.ndarray, taken: np.ndarray) -> np.ndarray:
    if len(taken) == 0:
        return np.zeros(len(keys), bool)
    return taken[np.searchsorted(taken[:-1], keys)] == keys


def _merge(taken: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([taken, keys]), kind="stable")  # Linear on two sorted runs.
