"""Sums a graph's arcs over groups of nodes."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from sbmcd.compute.kernels import compiled
from sbmcd.compute.products import csr_arrays
from sbmcd.compute.threads import in_threads

_MOST_CELLS = 1 << 22
_SHARE, _MOST_SHARES = 1 << 21, 8
"""The threads share out parts of at least this many arcs, and at most this many parts."""


def quotient(matrix: sparse.csr_array, groups: np.ndarray, loops: bool = True) -> sparse.csr_array:
    """Z' matrix Z for one-hot groups Z, where -1 is in none. Its columns may not be sorted."""
    k, arcs = int(groups.max(initial=-1)) + 1, csr_arrays(matrix, np.float64)
    # Neighbours' groups are read at random, so the narrower they are the more the cache holds.
    groups = groups.astype(np.int16 if k < 2**15 else np.int32)
    shares = min(1 + matrix.nnz // _SHARE, _MOST_SHARES)
    if k * k <= min(matrix.nnz // 8, _MOST_CELLS):
        table = _table(arcs, groups, k, shares)
        np.fill_diagonal(table, table.diagonal() * loops)
        return sparse.csr_array(table)
    order = by_group(groups)
    firsts = np.cumsum(np.bincount(groups + 1, minlength=k + 1))

    def rows(bounds: tuple[int, int]) -> sparse.csr_array:
        (first, last), nodes = bounds, order[slice(*firsts[list(bounds)])]
        room = min((last - first) * k, int((arcs[0][nodes + 1] - arcs[0][nodes]).sum()))
        ends, columns, sums = np.zeros(last - first + 1, int), np.empty(room, "i"), np.empty(room)
        scratch = np.zeros(k + 1), np.full(k + 1, -1, np.int32), np.empty(k + 2, np.int32)
        _gather(*arcs, groups, nodes, first, loops, ends, columns, sums, *scratch)
        ends = ends.astype(sparse.get_index_dtype(maxval=(used := ends[-1])))
        return sparse.csr_array(
            (sums[:used].copy(), columns[:used].copy(), ends), (last - first, k)
        )

    cuts = np.searchsorted(firsts, np.linspace(firsts[0], firsts[-1], shares + 1)[1:-1])
    parts = in_threads(rows, list(pairwise([0, *cuts.tolist(), k])))
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr")


def _table(arcs: tuple[np.ndarray, ...], groups: np.ndarray, k: int, shares: int) -> np.ndarray:
    def part(bounds: tuple[int, int]) -> np.ndarray:
        table = np.zeros((k + 1, k + 1))
        _tabulate(*arcs, groups, *bounds, table)
        return table[:k, :k]

    cuts = [len(groups) * share // shares for share in range(shares + 1)]
    return np.sum(in_threads(part, list(pairwise(cuts))), axis=0)


def by_group(groups: np.ndarray) -> np.ndarray:
    """The nodes, sorted by group. NumPy sorts 16 bits in linear time."""
    narrow = groups.max(initial=0) < 2**15
    return np.argsort(groups.astype(np.int16) if narrow else groups, kind="stable")


@compiled(nogil=True)
def _tabulate(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    first: int,
    last: int,
    table: np.ndarray,
) -> None:
    """Reads the arcs in their order. The last row and column take what -1 gets."""
    for node in range(first, last):
        for arc in range(starts[node], starts[node + 1]):
            table[groups[node], groups[neighbours[arc]]] += weights[arc]


@compiled(nogil=True)
def _gather(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
    first: int,
    loops: bool,
    ends: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    pull: np.ndarray,
    seen_by: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Reads the arcs of the nodes in `order`, group by group from `first`."""
    at = used = 0
    for group in range(first, first + len(ends) - 1):
        count = 0
        while at < len(order) and groups[order[at]] == group:
            for arc in range(starts[order[at]], starts[order[at] + 1]):
                other = touched[count] = groups[neighbours[arc]]
                count += seen_by[other] != group
                seen_by[other] = group
                pull[other] += weights[arc]
            at += 1
        for i in range(count):
            other = touched[i]
            if other >= 0 and (loops or other != group):
                columns[used], sums[used] = other, pull[other]
                used += 1
            pull[other] = 0
        ends[group - first + 1] = used
