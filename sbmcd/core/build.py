"""From edges as they were listed to the one canonical Graph."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.ids import canonical, numbered
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError

_LIGHTEST, _HEAVIEST = 1e-290, 1e290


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
        sides = _quick_to_hash([sources, targets])
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            ends = pa.concat_arrays(list(pool.map(pc.dictionary_encode, sides)))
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
    if merged_ids := len(edges.ids) > len(ids) and len(edges.ids.unique()) - len(ids):
        observer.note(
            f"Ids merged with another encoding of their accents or spaces: {merged_ids:,}."
        )
    rows, columns, weights = place[edges.sources], place[edges.targets], edges.weights
    keep = rows != columns
    if loops := len(keep) - np.count_nonzero(keep):
        observer.note(f"Self-loops dropped, their nodes kept: {loops:,}.")
    if weights is not None:
        if zeros := np.count_nonzero(keep & (weights == 0)):
            observer.note(f"Rows of weight 0, which make no edge: {zeros:,}.")
        keep &= weights > 0
        weights = weights[keep]
    if not keep.all():
        rows, columns = rows[keep], columns[keep]

    ways = 1 if edges.directed else 2
    arcs = np.concatenate([rows, columns][:ways], dtype=np.int64)  # each as row << 32 | column
    arcs <<= 32
    arcs |= np.concatenate([columns, rows][:ways])
    distinct, totals = _merge(arcs, None if weights is None else np.tile(weights, ways))
    if weights is None and not count_repeats:
        totals[:], merged = 1, "counted once (see --count-repeats)"
    else:
        merged = "added to its weight"
    if repeats := (len(arcs) - len(distinct)) // ways:
        observer.note(f"Rows that repeat a pair, {merged}: {repeats:,}.")
    if not np.isfinite(totals).all():
        raise InputError("The weights of a repeated pair add up to infinity. Scale them down.")
    if len(totals) and not _LIGHTEST <= (top := totals.max()) <= _HEAVIEST:
        raise InputError(
            f"The largest weight is {top:.3g}, and sums of weights are only safe if it is between "
            f"{_LIGHTEST} and {_HEAVIEST}. Rescale the weights; their unit changes nothing."
        )

    starts = np.searchsorted(distinct, np.arange(len(ids) + 1) << 32)
    starts = starts.astype(sparse.get_index_dtype(maxval=len(distinct)))
    adjacency = sparse.csr_array((totals, distinct.astype(np.int32), starts), (len(ids), len(ids)))
    return Graph(ids, adjacency, edges.directed, weighted=bool((totals != 1).any()))


def _quick_to_hash(sides: list[pa.Array]) -> list[pa.Array]:
    """The ids as integers, if every one would be spelt the same on the way back."""
    ids = pa.chunked_array(sides)
    if pa.types.is_integer(ids.type) or not pc.all(pc.ascii_is_decimal(ids)).as_py():
        return sides
    with suppress(pa.ArrowInvalid):
        if ids.filter(pc.starts_with(ids, "0")).unique().to_pylist() in ([], ["0"]):
            return [side.cast(pa.uint64()) for side in sides]
    return sides


def _merge(arcs: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct arcs in order, each with its summed weight, or else its count."""
    if weights is None:
        arcs.sort()
    else:
        order = np.argsort(arcs)
        arcs, weights = arcs[order], weights[order].astype(np.float64, copy=False)
    first = np.ones(len(arcs), dtype=bool)
    np.not_equal(arcs[1:], arcs[:-1], out=first[1:])
    distinct = arcs[first]
    totals = np.ones(len(distinct)) if weights is None else weights[first]
    repeats = np.flatnonzero(~first)
    owners = repeats - np.arange(1, len(repeats) + 1)
    if weights is None:
        np.add.at(totals, owners, 1)
    else:  # a float sum depends on the order of its terms, so add the smallest first
        repeated = np.unique(owners)
        terms = np.concatenate([totals[repeated], weights[repeats]])
        order = np.argsort(terms)
        totals[repeated] = 0
        with np.errstate(over="ignore"):
            np.add.at(totals, np.concatenate([repeated, owners])[order], terms[order])
    return distinct, totals
