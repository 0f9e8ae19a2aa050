"""From edges as they were listed to the one canonical Graph."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.attributes import Columns, NodeColumns
from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.ids import as_integers, canonical, distinct_integers, numbered
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import Sides
from sbmcd.errors import InputError

_LIGHTEST, _HEAVIEST = 1e-290, 1e290
_ROWS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class EdgeList:
    """Edges in any order, with any repeats and loops."""

    ids: pa.Array
    """Strings in any order, those of nodes without an edge too. An id may repeat."""
    sources: np.ndarray
    """Positions in `ids`."""
    targets: np.ndarray
    weights: np.ndarray | None = None
    """Finite. A negative one is a tie against sharing a community."""
    directed: bool = False
    sides: Sides | None = None
    """Of a two-mode graph, whose second side's ids are marked."""
    edge_columns: Columns | None = None
    """With a row for each edge."""
    node_columns: tuple[NodeColumns, ...] = ()

    @classmethod
    def from_ends(
        cls,
        sources: pa.Array,
        targets: pa.Array,
        weights: np.ndarray | None = None,
        directed: bool = False,
    ) -> Self:
        """From the ids at the two ends of each edge: text or integers, chunked or not."""
        sides = [pa.chunked_array(side) for side in (sources, targets)]
        if integers := _as_integers(sides):
            ids, (first, second) = distinct_integers(integers)
            return cls(ids, first, second, weights, directed)
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            ends = pa.concat_arrays(list(pool.map(_encoded, sides)))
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
    may_merge = len(edges.ids) > len(ids) and not pc.all(pc.string_is_ascii(edges.ids)).as_py()
    if merged_ids := may_merge and len(edges.ids.unique()) - len(ids):
        observer.note(
            f"Ids merged with another encoding of their accents or spaces: {merged_ids:,}."
        )
    arcs, weights = _arcs(edges, place, observer)
    listed = len(arcs)
    arcs, totals = _merge(arcs, weights, counted=count_repeats)
    if repeats := (listed - len(arcs)) // (1 if edges.directed else 2):
        merged = "counted once (see --count-repeats)" if totals is None else "added to its weight"
        observer.note(f"Rows that repeat a pair, {merged}: {repeats:,}.")
    if totals is not None:
        _check_weights(np.abs(totals))

    starts = np.searchsorted(arcs, np.arange(len(ids) + 1) << 32)
    starts = starts.astype(sparse.get_index_dtype(maxval=len(arcs)))
    columns = arcs.astype(np.int32)
    weighted = totals is not None and bool((totals != 1).any())
    del arcs
    if totals is None or not weighted:
        totals = np.ones(len(columns), np.float32)
    adjacency = sparse.csr_array((totals, columns, starts), (len(ids), len(ids)))
    graph = Graph(ids, adjacency, edges.directed, weighted, sides=edges.sides)
    if totals.min(initial=1) > 0:
        return graph
    positive, negative = (_above_zero(each) for each in (adjacency, -adjacency))
    if negative.nnz and not positive.nnz:
        raise InputError(
            "Every weight is negative, so no tie holds a community together. If the weights are "
            "logarithms or costs, turn them into strengths, or give --unweighted."
        )
    return replace(graph, adjacency=positive, negative=negative if negative.nnz else None)


def _above_zero(matrix: sparse.csr_array) -> sparse.csr_array:
    kept = matrix.copy()
    kept.data[kept.data < 0] = 0
    kept.eliminate_zeros()
    return kept


def _check_weights(totals: np.ndarray) -> None:
    if not np.isfinite(totals).all():
        raise InputError("The weights of a repeated pair add up to infinity. Scale them down.")
    if totals.any() and not _LIGHTEST <= (top := totals.max()) <= _HEAVIEST:
        raise InputError(
            f"The largest weight is {top:.3g}, and sums of weights are only safe if it is between "
            f"{_LIGHTEST} and {_HEAVIEST}. Rescale the weights; their unit changes nothing."
        )


def _as_integers(sides: list[pa.ChunkedArray]) -> list[pa.ChunkedArray] | None:
    """Both sides as integers of one type, which are far quicker to number than text."""
    first, second = (
        side if pa.types.is_integer(side.type) else as_integers(side) for side in sides
    )
    if first is None or second is None or not len(first):
        return None
    if first.type == second.type:
        return [first, second]
    try:
        return [first.cast(pa.int64()), second.cast(pa.int64())]
    except pa.ArrowInvalid:
        return None


def _encoded(side: pa.ChunkedArray) -> pa.DictionaryArray:
    if not len(side):  # Older Arrow cannot combine no chunks of this type.
        return pa.array([], pa.large_string()).dictionary_encode()
    return side.cast(pa.large_string()).dictionary_encode().combine_chunks()


def _arcs(
    edges: EdgeList, place: np.ndarray, observer: Observer
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each arc as row << 32 | column, and its weight. An undirected edge makes two."""
    ways, count = 1 if edges.directed else 2, len(edges.sources)
    arcs = np.empty((count, ways), np.int64)
    weights = None if edges.weights is None else np.empty((count, ways))
    in_place = np.array_equal(place, np.arange(len(place)))
    done = loops = 0
    for first in range(0, count, _ROWS_AT_ONCE):
        span = slice(first, first + _ROWS_AT_ONCE)
        ends = edges.sources[span], edges.targets[span]
        rows, columns = ((end if in_place else place.take(end)).astype(np.int64) for end in ends)
        keep = rows != columns
        loops += len(keep) - int(np.count_nonzero(keep))
        if edges.weights is not None:
            keep &= edges.weights[span] != 0
        if not keep.all():
            rows, columns = rows[keep], columns[keep]
        kept = slice(done, done := done + len(rows))
        arcs[kept, 0] = rows << 32 | columns
        if not edges.directed:
            arcs[kept, 1] = columns << 32 | rows
        if weights is not None and edges.weights is not None:
            weights[kept] = edges.weights[span][keep, None]
    if loops:
        observer.note(f"Self-loops dropped, their nodes kept: {loops:,}.")
    if zeros := count - loops - done:
        observer.note(f"Rows of weight 0, which make no edge: {zeros:,}.")
    return arcs[:done].ravel(), None if weights is None else weights[:done].ravel()


def _merge(
    arcs: np.ndarray, weights: np.ndarray | None, counted: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """The distinct arcs in order, each with its summed weight, or its count if that is asked."""
    if weights is None:
        arcs.sort()
    else:
        order = np.argsort(arcs)
        arcs, weights = arcs.take(order), weights.take(order)
        del order
    first = np.ones(len(arcs), dtype=bool)
    np.not_equal(arcs[1:], arcs[:-1], out=first[1:])
    if first.all():
        return arcs, weights
    distinct = arcs[first]
    if weights is None:
        counts = np.diff(np.flatnonzero(first), append=len(arcs)) if counted else None
        return distinct, None if counts is None else counts.astype(np.float64)
    totals = weights[first]
    repeats = np.flatnonzero(~first)
    owners = repeats - np.arange(1, len(repeats) + 1)
    repeated = np.unique(owners)
    terms = np.concatenate([totals[repeated], weights[repeats]])
    order = np.argsort(terms)  # a float sum depends on the order of its terms: smallest first
    totals[repeated] = 0
    with np.errstate(over="ignore"):
        np.add.at(totals, np.concatenate([repeated, owners])[order], terms[order])
    return distinct, totals
