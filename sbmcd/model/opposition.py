"""The likelihood of the negative ties, given the communities.

They are a second degree-corrected Poisson layer, with one rate inside communities and one between
them. Only a lower rate inside is evidence for a partition; a higher one is evidence against it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.core.graph import submatrix
from sbmcd.metrics.structure import inside_degrees
from sbmcd.preprocess.weights import as_counts


@dataclass(frozen=True)
class Opposition:
    graph: LinkGraph
    """The negative ties' strengths, as counts."""

    @classmethod
    def of(cls, negative: sparse.csr_array | None, directed: bool) -> Self | None:
        if negative is None or not negative.nnz:
            return None
        return cls(LinkGraph.of(as_counts(negative), directed))

    def among(self, kept: np.ndarray) -> Self | None:
        """Of the marked nodes, which are whole connected components."""
        links = submatrix(self.graph.links, kept)
        graph = LinkGraph(links, self.graph.degrees[kept], self.graph.share)
        return type(self)(graph) if links.nnz else None

    def volumes(self, labels: np.ndarray) -> np.ndarray:
        """Communities x 2: the ties that each sends and receives."""
        return self.graph.totals(labels + 1)[1:]

    def inside(self, labels: np.ndarray) -> tuple[float, float]:
        """The ties inside communities, and what the degrees alone would put there."""
        found = inside_degrees(self.graph.links, labels)[labels >= 0].sum() / 2
        return float(found), float(self.graph.price(1.0) * self.volumes(labels).prod(axis=1).sum())

    def evidence(self, labels: np.ndarray) -> float:
        """The log likelihood ratio of two rates against one, less BIC for the second."""
        found, expected = self.inside(labels)
        rest = np.maximum([self.graph.weight - found, self.graph.weight - expected], [0, 1e-9])
        ratio = rel_entr(found, max(expected, 1e-9)) + rel_entr(*rest)
        return float(np.sign(expected - found) * max(ratio - np.log1p(self.graph.weight) / 2, 0))

    def odds(self, labels: np.ndarray) -> tuple[float, float]:
        """What a tie into a community costs a node in log odds, and what an expected one earns."""
        found, expected = self.inside(labels)
        outer = (self.graph.weight - found + 0.5) / (self.graph.weight - expected + 0.5)
        inner = min((found + 0.5) / (expected + 0.5), outer)
        return float(np.log(outer / inner)), outer - inner

    def surplus(self, members: np.ndarray) -> np.ndarray:
        """Each node's ties with each column of `members`, less what the degrees predict."""
        degrees = self.graph.degrees
        expected = self.graph.price(1.0) * degrees @ (degrees[:, ::-1].T @ members)
        return self.graph.links @ members - expected
