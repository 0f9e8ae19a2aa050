"""Scores of a partition that need only the graph. The label -1 is a group like any other.

Negative ties are left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from sbmcd.core.graph import Graph
from sbmcd.metrics.agreement import as_groups
from sbmcd.metrics.counting import log_choose, log_partitions

_ARCS_AT_ONCE = 1 << 18


def modularity(graph: Graph, labels: np.ndarray) -> float:
    """Newman's weighted modularity, in Leicht and Newman's form when the graph is directed.

    Of a two-mode graph it is Barber's.
    """
    graph = graph.oriented if graph.sides else graph
    if not graph.adjacency.nnz:
        return 0.0
    inside, leaving, arriving = _totals(graph, as_groups(labels))
    total = leaving.sum()
    return float(inside.sum() / total - (leaving / total) @ (arriving / total))


def conductance(graph: Graph, labels: np.ndarray) -> float:
    """The mean, over communities with an edge, of the cut over the smaller side's volume.

    Weights count and direction does not. A community that holds every edge scores 0.
    """
    inside, leaving, arriving = _totals(graph, as_groups(labels))
    volume = leaving + arriving
    cut = (volume - 2 * inside)[volume > 0]
    smaller = np.minimum(volume, volume.sum() - volume)[volume > 0]
    return float(np.mean(cut / smaller)) if smaller.size and smaller.all() else 0.0


@dataclass(frozen=True)
class DescriptionLength:
    """The bits that spell out a graph under a block model, each term given the ones before it."""

    partition: float
    """Each node's community."""
    edge_counts: float
    """The number of edges between each two communities."""
    degrees: float
    """Each node's degree."""
    adjacency: float
    """Where the edges are."""

    @property
    def total(self) -> float:
        return self.partition + self.edge_counts + self.degrees + self.adjacency


def description_length(graph: Graph, labels: np.ndarray) -> DescriptionLength:
    """Under the flat, degree-corrected microcanonical SBM (Peixoto 2017). Weights are ignored."""
    labels, graph = as_groups(labels), graph.oriented if graph.sides else graph
    n, arcs = graph.nodes, graph.adjacency
    sizes = np.bincount(labels)
    k, edges = len(sizes), graph.edges - graph.negative_edges
    counts, within = _block_counts(arcs, labels, k)

    sides = [np.diff(arcs.indptr)]  # the degrees: out, then in if directed
    if graph.directed:
        sides.append(np.bincount(arcs.indices, minlength=n))
        cells, wirings = k * k, _log_factorials(counts)
    else:
        cells = k * (k + 1) // 2
        between = (_log_factorials(counts) - _log_factorials(within)) / 2
        wirings = between + _log_factorials(within / 2) + np.log(2) * within.sum() / 2

    orders = _log_factorials(sizes)
    degrees = stubs = 0.0
    for degree in sides:
        total = np.bincount(labels, degree)
        histograms = np.unique(labels * n + degree, return_counts=True)[1]
        degrees += log_partitions(total.astype(np.int64), sizes).sum()
        degrees += orders - _log_factorials(histograms)
        stubs += _log_factorials(total) - _log_factorials(degree)

    nats = {
        "partition": np.log(n) + log_choose(n - 1, k - 1) + gammaln(n + 1) - orders,
        "edge_counts": log_choose(cells + edges - 1, edges),
        "degrees": degrees,
        "adjacency": stubs - wirings,
    }
    return DescriptionLength(**{term: float(value / np.log(2)) for term, value in nats.items()})


def description_saving(graph: Graph, length: DescriptionLength) -> float:
    """The bits that `length` saves against one block. Chance alone leaves it negative."""
    return description_length(graph, np.zeros(graph.nodes, int)).total - length.total


def inside_degrees(adjacency: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The weight of each node's arcs to nodes with its own label."""
    inside = np.zeros(len(labels))
    for rows, span, own, other in _labelled_arcs(adjacency, labels + 1):
        weights = adjacency.data[span] * (own == other)
        inside[rows] = np.add.reduceat(weights, adjacency.indptr[rows] - span.start)
    return inside


def _labelled_arcs(
    adjacency: sparse.csr_array, labels: np.ndarray
) -> Iterator[tuple[np.ndarray, slice, np.ndarray, np.ndarray]]:
    """A few rows that have arcs at a time: the rows, their arcs, and the labels at both ends."""
    labels = labels.astype(np.min_scalar_type(labels.max(initial=0)))  # to stay in the cache
    degrees = np.diff(adjacency.indptr)
    linked = np.flatnonzero(degrees)
    cuts = np.searchsorted(adjacency.indptr[linked], np.arange(0, adjacency.nnz, _ARCS_AT_ONCE))
    for first, last in pairwise(sorted({*cuts.tolist(), len(linked)})):
        rows = linked[first:last]
        span = slice(adjacency.indptr[rows[0]], adjacency.indptr[rows[-1] + 1])
        yield rows, span, labels[rows].repeat(degrees[rows]), labels.take(adjacency.indices[span])


def _totals(graph: Graph, labels: np.ndarray) -> list[np.ndarray]:
    """For each community, the weight of the arcs that stay in it, start in it, and end in it."""
    leaving = graph.adjacency.sum(axis=1)
    arriving = graph.adjacency.sum(axis=0) if graph.directed else leaving
    inside = inside_degrees(graph.adjacency, labels)
    return [np.bincount(labels, weights) for weights in (inside, leaving, arriving)]


def _block_counts(
    adjacency: sparse.csr_array, labels: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The arcs from one community to another or itself, where any; and those inside each."""
    if k == 1:
        return np.array([adjacency.nnz]), np.array([adjacency.nnz])
    cells = np.empty(adjacency.nnz, np.uint32 if k < 1 << 16 else np.int64)
    for _, span, own, other in _labelled_arcs(adjacency, labels):
        cells[span] = own.astype(cells.dtype) * k + other
    cells.sort()
    diagonal = (np.arange(k) * (k + 1)).astype(cells.dtype)
    within = cells.searchsorted(diagonal, "right") - cells.searchsorted(diagonal)
    ends = np.flatnonzero(cells[1:] != cells[:-1])
    return np.diff(ends, prepend=-1, append=len(cells) - 1), within


def _log_factorials(counts: np.ndarray) -> float:
    return float(gammaln(counts[counts > 1] + 1.0).sum())
