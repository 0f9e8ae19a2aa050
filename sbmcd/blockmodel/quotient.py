"""Sums a graph's arcs over groups of nodes."""

import numpy as np
from numba import njit
from scipy import sparse

_MOST_CELLS = 1 << 22


def csr_arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, columns and values in the one set of types that the kernels are compiled for."""
    return (
        np.require(matrix.indptr, np.int64, ["C", "W"]),
        np.require(matrix.indices, np.int32, ["C", "W"]),
        np.require(matrix.data, np.float64, ["C", "W"]),
    )


def quotient(matrix: sparse.csr_array, groups: np.ndarray, loops: bool = True) -> sparse.csr_array:
    """Z' matrix Z for one-hot groups Z, where -1 is in none. Its columns may not be sorted."""
    k, arcs = int(groups.max(initial=-1)) + 1, (*csr_arrays(matrix), groups.astype(np.int32))
    if k * k <= min(matrix.nnz // 8, _MOST_CELLS):
        table = np.zeros((k + 1, k + 1))
        _tabulate(*arcs, table)
        np.fill_diagonal(table, table.diagonal() * loops)
        return sparse.csr_array(table[:k, :k])
    order, room = by_group(groups)[np.count_nonzero(groups < 0) :], min(matrix.nnz, k * k)
    starts, columns, sums = np.zeros(k + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    scratch = np.zeros(k + 1), np.full(k + 1, -1, np.int32), np.empty(k + 2, np.int32)
    _gather(*arcs, order, loops, starts, columns, sums, *scratch)
    used = starts[-1]
    starts = starts.astype(sparse.get_index_dtype(maxval=used))
    return sparse.csr_array((sums[:used].copy(), columns[:used].copy(), starts), (k, k))


def by_group(groups: np.ndarray) -> np.ndarray:
    """The nodes, sorted by group. NumPy sorts 16 bits in linear time."""
    narrow = groups.max(initial=0) < 2**15
    return np.argsort(groups.astype(np.int16) if narrow else groups, kind="stable")


@njit(cache=True, nogil=True)
def _tabulate(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    table: np.ndarray,
) -> None:
    """Reads the arcs in their order. The last row and column take what -1 gets."""
    for node in range(len(groups)):
        for arc in range(starts[node], starts[node + 1]):
            table[groups[node], groups[neighbours[arc]]] += weights[arc]


@njit(cache=True, nogil=True)
def _gather(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
    loops: bool,
    ends: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    pull: np.ndarray,
    seen_by: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Reads the arcs group by group."""
    at = used = 0
    for group in range(len(ends) - 1):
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
        ends[group + 1] = used
