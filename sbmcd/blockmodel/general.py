"""The start for blocks of any kind: nodes that link alike, whether or not to each other."""

from functools import cached_property

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.assortative import EdgeSearch
from sbmcd.blockmodel.coarsening import is_large
from sbmcd.blockmodel.points import extended, k_means, leading_axes, unit_rows
from sbmcd.blockmodel.refinement import BlockModel, Witnesses, probabilities
from sbmcd.core.membership import one_hot, renumber

_AXES = 64
_MOST_BLOCKS = 4 * _AXES
"""Each block has a column of its own, and a rate to each other."""
_EM_STEPS = 12
_SAMPLE = 10_000


class BlockSearch:
    """Clusters the leading singular vectors, runs EM, and keeps the k with the most evidence.

    Labels cover all nodes; -1 marks those without an edge.
    """

    fewest = 1
    is_clear = False

    def __init__(
        self, adjacency: sparse.csr_array, directed: bool, rng: np.random.Generator
    ) -> None:
        self.edges, self.rng = EdgeSearch(adjacency, directed, rng), rng
        linked = self.edges.adjacency.astype(np.float32)
        self.witnesses = Witnesses(linked, directed, np.empty((linked.shape[0], 0), np.float32))
        self.tries, self.steps = int(np.clip(200_000 / linked.nnz, 2, 12)), _EM_STEPS
        self.sample = np.arange(linked.shape[0])
        """The nodes that k-means sees."""
        if is_large(linked):
            self.tries, self.steps, self.sample = 1, 2, rng.permutation(self.sample)[:_SAMPLE]

    def infer(self) -> np.ndarray:
        return self.edges.everyone(self._inferred)

    def exactly(self, k: int, across_components: bool = True) -> np.ndarray:
        options = [*self._options(k), self.edges.exactly(k)[self.edges.linked]]
        best = max((each for each in options if each.max() == k - 1), key=self._evidence)
        return self.edges.everyone(best)

    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray:
        """The smallest block's nodes go to their likeliest others, until none is small."""
        labels = labels[self.edges.linked]
        while labels.max() > 0 and np.bincount(labels).min() < min_size:
            odds, smallest = self._log_odds(self._soft(labels)), np.bincount(labels).argmin()
            odds[:, smallest] = -np.inf
            labels = renumber(np.where(labels == smallest, odds.argmax(axis=1), labels))
        return self.edges.everyone(labels)

    @cached_property
    def _inferred(self) -> np.ndarray:
        """Tries k in growing steps while the evidence rises, then each k around the best."""
        nodes = len(self.edges.nodes)
        found = {1: np.zeros(nodes, np.int64)}
        k = best = 1
        while k < min(2 * best + 3, nodes, _MOST_BLOCKS):
            k = min(k + 1 + k // 6, nodes)
            found[k] = max(self._options(k), key=self._evidence)
            best = max(best, k, key=lambda each: self._evidence(found[each]))
        for k in {*range(best - best // 6, min(best + best // 6, nodes) + 1)} - {*found}:
            found[k] = max(self._options(k), key=self._evidence)
        ladder = self.edges.ladder
        assortative = ladder.of_nodes(ladder.polished(0).labels)
        if assortative.max() >= _MOST_BLOCKS:
            assortative = self.edges.exactly(_MOST_BLOCKS)[self.edges.linked]
        return max([*found.values(), assortative], key=self._evidence)

    @cached_property
    def _vectors(self) -> np.ndarray:
        """Of the adjacency with degrees normalised and regularised (Qin and Rohe 2013)."""
        graph = self.witnesses.adjacency
        extra = graph.sum() / graph.shape[0]
        left, right = ((graph.sum(axis=axis) + extra) ** -0.5 for axis in (1, 0))
        graph = sparse.diags_array(left) @ graph @ sparse.diags_array(right)
        if self.witnesses.directed:
            graph = sparse.vstack([graph, graph.T])
        zero = np.zeros(graph.shape[1], np.float32)
        return leading_axes(graph.tocsr(), zero, _AXES, self.rng, passes=12)

    def _options(self, k: int) -> list[np.ndarray]:
        """Each vector beyond the first k may hold a pattern that is fainter than the strongest."""
        options = []
        for extra in range(self.tries):
            labels = self._clustered(unit_rows(self._vectors[:, : k + extra // 2]), k)
            memberships = self._soft(labels)
            for _ in range(self.steps):
                memberships = (memberships + probabilities(self._log_odds(memberships))) / 2
            options += [labels, renumber(memberships.argmax(axis=1))]
        return options

    def _clustered(self, points: np.ndarray, k: int) -> np.ndarray:
        if len(self.sample) == len(points) or k > len(self.sample):
            return k_means(points, k, self.rng)
        sample = points[self.sample]
        return extended(k_means(sample, k, self.rng), sample, points)

    def _soft(self, labels: np.ndarray) -> np.ndarray:
        return one_hot(labels).astype(np.float32).toarray()

    def _log_odds(self, memberships: np.ndarray) -> np.ndarray:
        heard = self.witnesses.heard(memberships)
        model = BlockModel.estimate(self.witnesses, memberships, heard)
        return model.log_odds(self.witnesses, heard)

    def _evidence(self, labels: np.ndarray) -> float:
        return self.edges.nodes.merged(labels).evidence
