"""Counts the pairs of nodes that share i communities of one cover and j of another.

Nodes with the same memberships are merged into one weighted row. A row with few memberships is
counted through its subsets, however large its communities; any other is compared with each row
that it meets. Each row takes the cheaper way, and both are exact.
"""

from math import comb

import numpy as np
from scipy import sparse

from sbmcd.core.observer import SILENT, Observer

_BUDGET = 1.5e8
"""The most work spent on an exact count, in comparisons of two rows."""
_SUBSET_COST = 6
_MOST_FOR_SUBSETS = 14
_CHUNK = 5e6


def pair_table(a: sparse.csr_array, b: sparse.csr_array, observer: Observer = SILENT) -> np.ndarray:
    """The counts by i and j, for two nodes x communities matrices of integer ones.

    Where a great many nodes each have many large communities, a fixed sample of nodes stands in.
    """
    joint = sparse.hstack([a, b], format="csr").sorted_indices()
    rng = np.random.default_rng(0)
    while True:
        rows, weight = _distinct_rows(joint, rng)
        counts = np.diff(rows.indptr)
        comparing = rows @ rows.sum(axis=0)
        listing = np.where(counts > _MOST_FOR_SUBSETS, np.inf, 2.0 ** counts.clip(max=64))
        listing *= _SUBSET_COST
        if np.minimum(comparing, listing).sum() <= _BUDGET:
            break
        joint = joint[rng.random(joint.shape[0]) < 0.5]
    n = joint.shape[0]
    if n < a.shape[0]:
        observer.note(f"The overlap is dense: pairwise F1 and omega use {n:,} random nodes.")

    table = np.zeros([np.diff(cover.indptr).max(initial=0) + 1 for cover in (a, b)])
    compared = comparing < listing
    _add_by_subsets(table, rows[~compared], weight[~compared], a.shape[1])
    _add_by_comparing(table, rows, weight, a.shape[1], compared, comparing)
    table[0, 0] = 0
    table[0, 0] = n * (n - 1) // 2 - table.sum()
    return table


def _distinct_rows(
    joint: sparse.csr_array, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """Each row once, told apart by a 64-bit hash, and how often it occurs."""
    hashes = joint.astype(np.uint64) @ rng.integers(2**64, size=joint.shape[1], dtype=np.uint64)
    _, first, weight = np.unique(hashes, return_index=True, return_counts=True)
    return joint[first], weight


def _add_by_subsets(
    table: np.ndarray, rows: sparse.csr_array, weight: np.ndarray, split: int
) -> None:
    """The pairs among `rows`, whose columns before `split` are the first cover's.

    Summing the pairs inside every intersection of p and q communities counts a pair
    C(i, p) C(j, q) times. Binomial inversion of those sums gives the table.
    """
    height, width = (min(side, _MOST_FOR_SUBSETS + 1) for side in table.shape)
    sums = np.zeros((height, width))
    # One entry per row and subset of its memberships, which grows by each later membership.
    row, start = np.arange(rows.shape[0]), rows.indptr[:-1]
    subset, cells = np.zeros(len(row), np.int64), np.zeros(1, np.int64)
    while len(row):
        later = rows.indptr[row + 1] - start
        start = np.arange(later.sum()) + np.repeat(start + later - np.cumsum(later), later)
        row = np.repeat(row, later)
        keys = np.repeat(subset, later) * rows.shape[1] + rows.indices[start]
        keys, subset = np.unique(keys, return_inverse=True)
        parent, column = np.divmod(keys, rows.shape[1])
        cells = cells[parent] + np.where(column < split, width, 1)
        nodes = np.bincount(subset, weight[row])
        sums += np.bincount(cells, nodes * (nodes - 1) / 2, sums.size).reshape(sums.shape)
        shared = nodes[subset] > 1
        row, start, subset = row[shared], start[shared] + 1, subset[shared]
    table[:height, :width] += _inversion(height) @ sums.astype(np.int64) @ _inversion(width).T


def _inversion(side: int) -> np.ndarray:
    return np.array([[(-1) ** (p + i) * comb(p, i) for p in range(side)] for i in range(side)])


def _add_by_comparing(
    table: np.ndarray,
    rows: sparse.csr_array,
    weight: np.ndarray,
    split: int,
    chosen: np.ndarray,
    cost: np.ndarray,
) -> None:
    """The pairs with an end in the `chosen` rows. A product's entry is the pair's table cell."""
    columns = rows.T.tocsr()
    columns.data[: columns.indptr[split]] = table.shape[1]
    partners = np.where(chosen, weight / 2, weight)
    breaks = np.flatnonzero(np.diff(np.cumsum(cost[chosen]) // _CHUNK)) + 1
    for chunk in np.split(np.flatnonzero(chosen), breaks):
        met = (rows[chunk] @ columns).tocoo()
        row = chunk[met.row]
        pairs = weight[row] * (partners[met.col] - (row == met.col) / 2)
        table += np.bincount(met.data, pairs, table.size).reshape(table.shape)
