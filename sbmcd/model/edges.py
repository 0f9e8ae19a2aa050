"""The likelihood of the edges and of their weights, given the communities.

Which pairs are linked follows the block model of `blocks.py`. An edge's log weight, less what its
two ends usually have, is Normal: with one mean between communities, and another inside each.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import CACHED_NODES, ahead, prefetch
from sbmcd.compute.products import with_values
from sbmcd.compute.threads import in_chunks
from sbmcd.constants import LOG_WEIGHT_LIMIT, PRIOR_EDGES, VARIANCE_FLOOR
from sbmcd.core.membership import entry_rows
from sbmcd.model.blocks import BlockCounts
from sbmcd.preprocess.sampling import sample_of
from sbmcd.preprocess.weights import Tempering, varies


@dataclass(frozen=True)
class Edges:
    blocks: BlockCounts
    """The arcs without their weights, each node on its own."""
    graph: LinkGraph
    """The same without direction."""
    weights: np.ndarray
    """Standardised, and summed for each of the graph's links. Empty if all are equal."""

    @classmethod
    def of(cls, adjacency: sparse.csr_array, directed: bool) -> Self:
        bare, weights = Tempering().apply(adjacency), np.empty(0)
        graph = LinkGraph.of(bare, directed)
        if varies(adjacency):
            # The real part keeps a weight of 0 from vanishing in the sum.
            both = with_values(adjacency, 1 + 1j * _standardised(adjacency))
            weights = ((both + both.T).tocsr() if directed else both).data.imag.copy()
        return cls(BlockCounts(bare, directed), graph, weights)

    def __bool__(self) -> bool:
        return bool(self.blocks.arcs.nnz)

    def inside(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each community, the number of edges inside it, and the sum of their weights."""
        arcs, labels = (*self.graph.arrays[:3], self.weights), labels.astype(np.int32, copy=False)
        each = np.empty((2, len(labels)))
        in_chunks(lambda at: _sum_inside(*arcs, labels, at.start, at.stop, each), len(labels), 4)
        sums = [np.bincount(labels + 1, row)[1:] for row in each]
        return sums[0] / 2, sums[1] / 2

    @property
    def count(self) -> float:
        return self.graph.weight

    def weight_evidence(self, labels: np.ndarray) -> float:
        """Under the better of one mean inside all communities and a mean for each, less BIC."""
        if not len(self.weights):
            return 0.0
        counts, sums = self.inside(labels)

        def evidence(counts: np.ndarray, sums: np.ndarray) -> float:
            unexplained = self._unexplained(counts, sums)
            return -(self.count * np.log(unexplained) + np.log(counts[counts > 0]).sum()) / 2

        pooled = evidence(counts.sum(keepdims=True), sums.sum(keepdims=True))
        return float(max(pooled, evidence(counts, sums), 0))

    def weight_odds(self, counts: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slope and offset of the log odds that an edge of some weight is inside each community."""
        outer = -sums.sum() / (self.count - counts.sum() + PRIOR_EDGES)
        typical = sums.sum() / (counts.sum() + PRIOR_EDGES)
        inner = (sums + PRIOR_EDGES * typical) / (counts + PRIOR_EDGES)
        slopes = np.maximum(inner - outer, 0) / self._unexplained(counts, sums)
        return slopes, -slopes * (inner + outer) / 2

    def weight_slope(self, labels: np.ndarray) -> float:
        """The same slope for all communities together; 0 where the weights give no evidence."""
        if labels.max() <= 0 or not self.weight_evidence(labels):
            return 0.0
        return float(self.weight_odds(*np.sum(self.inside(labels), axis=1, keepdims=True))[0][0])

    def _unexplained(self, counts: np.ndarray, sums: np.ndarray) -> float:
        """The share of the weights' variance that these groups of edges and the rest leave."""
        counts, sums = np.append(counts, self.count - counts.sum()), np.append(sums, -sums.sum())
        explained = (sums**2 / (counts + PRIOR_EDGES)).sum() / max(self.count, 1)
        return float(max(1 - explained, VARIANCE_FLOOR))


def _standardised(adjacency: sparse.csr_array) -> np.ndarray:
    """Log weights less their ends' means, with mean 0 and a variance of at most 1.

    Weights in a few steps, such as ratings, also have the variance of rounding, which no partition
    can explain.
    """
    logs = np.log(Tempering.fit(adjacency).apply(adjacency).data, dtype=float)
    steps = np.diff(np.unique(sample_of(logs)))
    rounding = np.median(steps) ** 2 / 12 if len(steps) else 0
    logs -= logs.mean()
    ends = entry_rows(adjacency), adjacency.indices
    logs -= sum((np.bincount(end, logs) / (np.bincount(end) + PRIOR_EDGES))[end] for end in ends)
    logs = (logs - logs.mean()) / max((logs.var() + rounding) ** 0.5, 1e-9)
    logs = logs.clip(-LOG_WEIGHT_LIMIT, LOG_WEIGHT_LIMIT)
    return logs - logs.mean()


@compiled(nogil=True)
def _sum_inside(
    starts: np.ndarray,
    neighbours: np.ndarray,
    arcs: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    first: int,
    last: int,
    sums: np.ndarray,
) -> None:
    for node in range(first, last):
        own, count, weight = labels[node], 0.0, 0.0
        for link in range(starts[node], starts[node + 1]):
            if len(labels) > CACHED_NODES:
                prefetch(labels, ahead(neighbours, link, 64))
            inside = labels[neighbours[link]] == own
            count += inside * arcs[link]
            if len(weights):
                weight += inside * weights[link]
        sums[0, node], sums[1, node] = count, weight
