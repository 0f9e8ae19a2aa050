"""The view of a graph that has negative ties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmcd.cluster.coarsening import pieces
from sbmcd.cluster.kmeans import unit_rows
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.spectral import eigenvectors, regularised
from sbmcd.model.edges import Edges
from sbmcd.model.opposition import Opposition
from sbmcd.search.budget import Budget
from sbmcd.search.views import Units, View


@dataclass
class SignedView(View):
    """Leiden takes the negative ties from the positive ones; k-means sees the negative alone."""

    edges: Edges
    opposition: Opposition
    budget: Budget
    name = "edges"

    def units(self, rng: np.random.Generator) -> Units:
        positive, negative = self.edges.graph, self.opposition.graph
        degrees = (positive if self.edges else negative).degrees
        graph = LinkGraph((positive.links - negative.links).tocsr(), degrees, positive.share)
        if not (self.budget.in_pieces and self.edges):
            return Units(self.edges.blocks, graph)
        piece_of = pieces(positive, rng)
        counts = self.edges.blocks.merged(piece_of)
        return Units(counts, graph.merged(piece_of), lambda labels: labels[piece_of], rounds=4)

    def points(self, k: int) -> np.ndarray:
        """k camps that avoid themselves give k - 1 negative eigenvalues."""
        return unit_rows(self._vectors[:, : k - 1])

    @cached_property
    def _vectors(self) -> np.ndarray:
        matrix = -regularised(self.opposition.graph.links)
        return eigenvectors(matrix, self.budget.clusters, np.random.default_rng(0))
