"""Sums a graph's arcs over groups of nodes."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import CACHED_NODES, ahead, prefetch
from sbmcd.compute.products import csr_arrays
from sbmcd.compute.threads import in_threads

_MOST_CELLS = 1 << 22
_SHARE, _MOST_SHARES = 1 << 21, 8
"""The threads share out parts of at least this many arcs, and at most this many parts."""


def quotient(
    matrix: sparse.csr_array, groups: np.ndarray, loops: bool = True, exact: bool = True
) -> sparse.csr_array:
    """Z' matrix Z for one-hot groups Z, where -1 is in none. Its columns may not be sorted.

    Its values are float64 if `exact`, and else float32.
    """
    k, arcs = int(groups.max(initial=-1)) + 1, csr_arrays(matrix)
    groups, dtype = _narrow(groups), np.float64 if exact else np.float32
    shares = min(1 + matrix.nnz // _SHARE, _MOST_SHARES)
    if k * k <= min(matrix.nnz // 8, _MOST_CELLS):
        table = _table(arcs, groups, k, shares)
        np.fill_diagonal(table, table.diagonal() * loops)
        return sparse.csr_array(table, dtype=dtype)
    order = by_group(groups)
    firsts = np.cumsum(np.bincount(groups + 1, minlength=k + 1))
    room = np.minimum(np.bincount(groups + 1, np.diff(matrix.indptr), k + 1)[1:], k)
    places = np.append(0, np.cumsum(room)).astype(int)
    lengths = np.zeros(k + 1, int)
    columns, sums = np.empty(places[-1], np.int32), np.empty(places[-1], dtype)

    def rows(bounds: tuple[int, int]) -> slice:
        """Fills the groups' room from its beginning, and gives the part that is used."""
        (first, last), at = bounds, places[bounds[0]]
        scratch = np.zeros(k + 1), np.full(k + 1, -1, np.int32), np.empty(k + 2, np.int32)
        out = lengths[first + 1 : last + 1], columns[at:], sums[at:]
        _gather(*arcs, groups, order[firsts[first] : firsts[last]], first, loops, *out, *scratch)
        return slice(at, at + out[0].sum())

    cuts, used = np.searchsorted(firsts, np.linspace(firsts[0], firsts[-1], shares + 1)[1:-1]), 0
    for part in in_threads(rows, list(pairwise([0, *cuts.tolist(), k]))):
        packed = slice(used, used := used + part.stop - part.start)
        columns[packed], sums[packed] = columns[part], sums[part]
    starts = np.cumsum(lengths, dtype=sparse.get_index_dtype(maxval=used))
    return sparse.csr_array((sums[:used], columns[:used], starts), (k, k))


def _table(arcs: tuple[np.ndarray, ...], groups: np.ndarray, k: int, shares: int) -> np.ndarray:
    def part(bounds: tuple[int, int]) -> np.ndarray:
        table = np.zeros((k + 1, k + 1))
        nodes = np.arange(*bounds)
        _tabulate(*arcs, groups, nodes, groups[slice(*bounds)].astype(int), table)
        return table[:k, :k]

    cuts = [len(groups) * share // shares for share in range(shares + 1)]
    return np.sum(in_threads(part, list(pairwise(cuts))), axis=0)


def components(links: sparse.csr_array) -> np.ndarray:
    """Of a symmetric matrix. Two links of each node join nearly all, and the quotient the rest."""
    nodes = np.flatnonzero(np.diff(links.indptr))
    ends = links.indices[np.column_stack([links.indptr[nodes], links.indptr[nodes + 1] - 1])]
    few = sparse.csr_array((np.ones(ends.size), (nodes.repeat(2), ends.ravel())), links.shape)
    rough = connected_components(few, directed=False)[1]
    return connected_components(quotient(links, rough), directed=False)[1][rough]


def tallying(matrix: sparse.csr_array, groups: np.ndarray, k: int) -> Callable[..., np.ndarray]:
    """Gives a function from some nodes to their rows of matrix Z, dense and in float32."""
    arcs, groups = csr_arrays(matrix), _narrow(groups)

    def tallies(nodes: np.ndarray) -> np.ndarray:
        table = np.zeros((len(nodes), k + 1))
        _tabulate(*arcs, groups, nodes.astype(int), np.arange(len(nodes)), table)
        return table[:, :k].astype(np.float32)

    return tallies


def _narrow(groups: np.ndarray) -> np.ndarray:
    """Neighbours' groups are read at random, and the cache holds more of narrow ones."""
    return groups.astype(np.int16 if groups.max(initial=0) < 2**15 else np.int32)


def by_group(groups: np.ndarray) -> np.ndarray:
    """The nodes, sorted by group. NumPy sorts 16 bits in linear time."""
    return np.argsort(_narrow(groups), kind="stable")


@compiled(nogil=True)
def _tabulate(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
) -> None:
    """Adds each node's arcs to its row, by their targets' groups. Index -1 takes the rest."""
    large = len(groups) > CACHED_NODES
    for at, node in enumerate(nodes):
        row = table[rows[at]]
        for arc in range(starts[node], starts[node + 1]):
            if large:
                prefetch(groups, ahead(neighbours, arc, 64))
            row[groups[neighbours[arc]]] += weights[arc]


@compiled(nogil=True)
def _gather(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
    first: int,
    loops: bool,
    lengths: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    pull: np.ndarray,
    seen_by: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Reads the arcs of the nodes in `order`, group by group from `first`."""
    at = used = 0
    large = len(groups) > CACHED_NODES
    for group in range(first, first + len(lengths)):
        count = 0
        while at < len(order) and groups[order[at]] == group:
            if large and at + 12 < len(order):
                prefetch(starts, order[at + 12])
                prefetch(neighbours, starts[order[at + 6]])
                prefetch(weights, starts[order[at + 6]])
                for arc in range(starts[order[at + 2]], starts[order[at + 2] + 1]):
                    prefetch(groups, neighbours[arc])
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
                lengths[group - first] += 1
            pull[other] = 0
