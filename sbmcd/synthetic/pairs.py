"""Draws distinct pairs of nodes from a degree-corrected block model, in near-linear time.

A pair u < v of n nodes is the key u * n + v. `propensity` is nodes x groups, and a pair's rate is
the sum over its shared groups of the two propensities' product divided by the group's total.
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
        return _merge(taken, _choose_from_all(taken, count, propensity, rng))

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
    weight, starts = propensity.data, propensity.indptr
    cumulative = np.concatenate([[0], np.cumsum(weight)])
    first = rng.multinomial(draws, weight / weight.sum())
    per_group = np.add.reduceat(first, starts[:-1])
    position = rng.random(draws)
    position *= np.repeat(np.diff(cumulative[starts]), per_group)
    position += np.repeat(cumulative[starts[:-1]], per_group)
    u = np.repeat(propensity.indices, first)
    v = propensity.indices[np.searchsorted(cumulative[1:-1], position, side="right")]
    return (np.minimum(u, v).astype(np.int64) * propensity.shape[0] + np.maximum(u, v))[u != v]


def _choose_from_all(
    taken: np.ndarray, count: int, propensity: sparse.csc_array, rng: np.random.Generator
) -> np.ndarray:
    """Each free pair waits an exponential time at its rate, and the first `count` are chosen."""
    shares = propensity @ sparse.diags_array(1 / propensity.sum(axis=0))
    rates = sparse.triu(shares @ propensity.T, k=1, format="csr").sorted_indices().tocoo()
    keys = rates.row.astype(np.int64) * propensity.shape[0] + rates.col
    free = ~_among(keys, taken)
    keys, waits = keys[free], rng.exponential(1 / rates.data[free])
    return keys if len(keys) <= count else keys[np.argpartition(waits, count)[:count]]


def _among(keys: np.ndarray, taken: np.ndarray) -> np.ndarray:
    if len(taken) == 0:
        return np.zeros(len(keys), bool)
    return taken[np.searchsorted(taken[:-1], keys)] == keys


def _merge(taken: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([taken, keys]))
