"""The ways of looking at the data that propose partitions: by edges, by features, by both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sbmcd.cluster.coarsening import pieces
from sbmcd.cluster.kmeans import extended, k_means, unit_rows
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.spectral import eigenvectors, regularised, singular_vectors
from sbmcd.model.blocks import BlockCounts
from sbmcd.preprocess.neighbours import neighbour_graph
from sbmcd.preprocess.sampling import sample_of
from sbmcd.search.budget import Budget


@dataclass(frozen=True)
class Units:
    """What Leiden groups: the nodes themselves, or fewer things that stand for them."""

    counts: BlockCounts
    graph: LinkGraph
    of_nodes: Callable[[np.ndarray], np.ndarray] = np.asarray
    """From the units' labels to the nodes'."""
    rounds: int = 1
    """Of Leiden, at each resolution."""


class View:
    """A graph for Leiden and points for k-means."""

    name: str

    def units(self, rng: np.random.Generator) -> Units:
        raise NotImplementedError

    def points(self, k: int) -> np.ndarray:
        """A row for each node, in which to look for k clusters."""
        raise NotImplementedError

    def k_means(self, k: int, rng: np.random.Generator) -> np.ndarray:
        sample = sample_of(points := self.points(k))
        return extended(k_means(sample, k, rng), sample, points)


@dataclass
class EdgeView(View):
    """The graph itself, and its eigenvectors."""

    nodes: Units
    general: bool
    budget: Budget
    name = "edges"

    def units(self, rng: np.random.Generator) -> Units:
        """Each search cuts a large graph into pieces of its own, or all would agree on those."""
        if not self.budget.in_pieces:
            return self.nodes
        piece_of = pieces(self.nodes.graph, rng)
        counts = self.nodes.counts.merged(piece_of)
        graph = LinkGraph.of(counts.arcs, counts.directed).without_loops()
        return Units(counts, graph, lambda labels: labels[piece_of], rounds=4)

    def points(self, k: int) -> np.ndarray:
        return unit_rows(self._vectors[:, :k])

    @cached_property
    def _vectors(self) -> np.ndarray:
        rng, count = np.random.default_rng(0), self.budget.clusters
        if self.general:
            return singular_vectors(regularised(self.nodes.counts.arcs), count, rng)
        return eigenvectors(regularised(self.nodes.graph.links), count, rng)


@dataclass
class PointView(View):
    """Points, and the graph of their nearest neighbours; of many points, that of a sample."""

    name: str
    rows: np.ndarray
    budget: Budget

    def __post_init__(self) -> None:
        sample = sample_of(self.rows) if self.budget.in_pieces else self.rows
        counts = BlockCounts(neighbour_graph(sample), directed=False)
        of_nodes = partial(extended, sample=sample, points=self.rows)
        self._units = Units(counts, LinkGraph.of(counts.arcs, False), of_nodes)

    def units(self, rng: np.random.Generator) -> Units:
        return self._units

    def points(self, k: int) -> np.ndarray:
        return self.rows
