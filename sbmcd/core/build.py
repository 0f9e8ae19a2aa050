"""From edges as they were listed to the one canonical Graph."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.ids import canonical, numbered
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError


@dataclass(frozen=True)
class EdgeList:
    """Edges in any order, with any repeats and loops."""

    ids: pa.Array
    """Strings in any order, those of nodes without an edge too. An id may repeat."""
    sources: np.ndarray
    """Positions in `ids`."""
    targets: np.ndarray
    weights: np.ndarray | None = None
    """Finite and not negative."""
    directed: bool = False

    @classmethod
    def from_ends(
        cls,
        sources: pa.Array,
        targets: pa.Array,
        weights: np.ndarray | None = None,
        directed: bool = False,
    ) -> Self:
        """From the ids at the two ends of each edge."""
        ends = pa.chunked_array([sources, targets]).dictionary_encode().combine_chunks()
        first, second = np.split(ends.indices.to_numpy(), 2)
        return cls(ends.dictionary.cast(pa.string()), first, second, weights, directed)

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, ids: pa.Array | None = None, directed: bool | None = None
    ) -> Self:
        """From a square adjacency. Unless told, it is undirected if symmetric or a triangle."""
        matrix = sparse.csr_array(matrix, dtype=np.float64)
        symmetric = (matrix != matrix.T).nnz == 0
        if directed is None:
            halves = sparse.triu(matrix, 1), sparse.tril(matrix, -1)
            directed = not symmetric and all(half.count_nonzero() for half in halves)
        entries = sparse.triu(matrix) if symmetric and not directed else matrix.tocoo()
        weights = None if (entries.data == 1).all() else entries.data
        ids = numbered(matrix.shape[0]) if ids is None else ids
        return cls(ids, entries.row, entries.col, weights, directed)


def build_graph(edges: EdgeList, count_repeats: bool = False, observer: Observer = SILENT) -> Graph:
    """Drop loops and zero weights and merge repeats. The order of the edges leaves no trace."""
    ids, place = canonical(edges.ids)
    rows, columns, weights = place[edges.sources], place[edges.targets], edges.weights
    keep = rows != columns
    if loops := len(keep) - np.count_nonzero(keep):
        observer.note(f"Self-loops dropped, their nodes kept: {loops:,}.")
    if weights is not None:
        if zeros := np.count_nonzero(keep & (weights == 0)):
            observer.note(f"Rows of weight 0, which make no edge: {zeros:,}.")
        keep &= weights > 0
        weights = weights[keep]
    if not edges.directed:
        rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
    pairs = (rows.astype(np.int64) << 32 | columns)[keep]

    distinct, totals = _merge(pairs, weights)
    if weights is None and not count_repeats:
        totals, merged = np.ones(len(distinct)), "counted once (see --count-repeats)"
    else:
        merged = "added to its weight"
    if repeats := len(pairs) - len(distinct):
        observer.note(f"Rows that repeat a pair, {merged}: {repeats:,}.")
    if not np.isfinite(totals).all():
        raise InputError("The weights of a repeated pair add up to infinity. Scale them down.")

    starts = np.searchsorted(distinct, np.arange(len(ids) + 1) << 32)
    starts = starts.astype(sparse.get_index_dtype(maxval=2 * len(distinct)))
    adjacency = sparse.csr_array((totals, distinct.astype(np.int32), starts), (len(ids), len(ids)))
    if not edges.directed:
        adjacency = adjacency + adjacency.T
    return Graph(ids, adjacency, edges.directed, weighted=bool((totals != 1).any()))


def _merge(pairs: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs in order, each with its summed weight, or else its count."""
    if weights is None:
        pairs = np.sort(pairs)
    else:
        order = np.argsort(pairs)
        pairs, weights = pairs[order], weights[order].astype(np.float64, copy=False)
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    counts = np.diff(starts, append=len(pairs))
    if weights is None:
        return pairs[starts], counts.astype(np.float64)
    # A float sum of three or more terms depends on their order, so add the smallest first.
    many = np.repeat(counts > 2, counts)
    weights[many] = weights[many][np.lexsort((weights[many], pairs[many]))]
    with np.errstate(over="ignore"):
        return pairs[starts], np.add.reduceat(weights, starts)
