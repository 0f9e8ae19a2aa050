"""Scores of a partition that need only the graph. The label -1 is a group like any other."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from sbmcd.core.graph import Graph
from sbmcd.core.membership import one_hot
from sbmcd.metrics.agreement import as_groups
from sbmcd.metrics.counting import log_choose, log_partitions


def modularity(graph: Graph, labels: np.ndarray) -> float:
    """Newman's weighted modularity, in Leicht and Newman's form when the graph is directed."""
    blocks = _blocks(graph.adjacency, as_groups(labels))
    if not blocks.nnz:
        return 0.0
    blocks /= blocks.sum()
    return float(blocks.trace() - blocks.sum(axis=1) @ blocks.sum(axis=0))


def conductance(graph: Graph, labels: np.ndarray) -> float:
    """The mean, over communities with an edge, of the cut over the smaller side's volume.

    Weights count and direction does not. A community that holds every edge scores 0.
    """
    blocks = _blocks(graph.adjacency, as_groups(labels))
    volume = blocks.sum(axis=0) + blocks.sum(axis=1)
    cut = (volume - 2 * blocks.diagonal())[volume > 0]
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
    labels = as_groups(labels)
    n, arcs = graph.nodes, graph.adjacency
    blocks = _blocks(
        sparse.csr_array((np.ones(arcs.nnz), arcs.indices, arcs.indptr), (n, n)), labels
    )
    sizes = np.bincount(labels)
    k = len(sizes)

    # Each side holds the nodes' degrees and their sums by community: out, then in if directed.
    sides = [(np.diff(arcs.indptr), blocks.sum(axis=1))]
    if graph.directed:
        sides.append((np.bincount(arcs.indices, minlength=n), blocks.sum(axis=0)))
        cells, wirings = k * k, _log_factorials(blocks.data)
    else:
        inside = blocks.diagonal() / 2
        cells = k * (k + 1) // 2
        between = _log_factorials(sparse.triu(blocks, k=1).data)
        wirings = between + _log_factorials(inside) + np.log(2) * inside.sum()

    orders = _log_factorials(sizes)
    degrees = stubs = 0.0
    for degree, total in sides:
        histograms = np.unique(labels * n + degree, return_counts=True)[1]
        degrees += log_partitions(total.astype(np.int64), sizes).sum()
        degrees += orders - _log_factorials(histograms)
        stubs += _log_factorials(total) - _log_factorials(degree)

    nats = {
        "partition": np.log(n) + log_choose(n - 1, k - 1) + gammaln(n + 1) - orders,
        "edge_counts": log_choose(cells + graph.edges - 1, graph.edges),
        "degrees": degrees,
        "adjacency": stubs - wirings,
    }
    return DescriptionLength(**{term: float(value / np.log(2)) for term, value in nats.items()})


def description_saving(graph: Graph, length: DescriptionLength) -> float:
    """The bits that `length` saves against one block. Chance alone leaves it negative."""
    return description_length(graph, np.zeros(graph.nodes, int)).total - length.total


def _blocks(adjacency: sparse.csr_array, labels: np.ndarray) -> sparse.csr_array:
    """The weight of the arcs from each community to each other."""
    members = one_hot(labels)
    to_community = (adjacency.data, labels[adjacency.indices], adjacency.indptr)
    return members.T.tocsr() @ sparse.csr_array(to_community, shape=members.shape)


def _log_factorials(counts: np.ndarray) -> float:
    return float(gammaln(counts + 1.0).sum())
