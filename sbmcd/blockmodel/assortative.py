"""The start from the edges alone: communities that are denser inside, and how many there are."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sbmcd.blockmodel.chance import beats_chance
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network, leiden
from sbmcd.blockmodel.polish import merges, move_nodes
from sbmcd.core.membership import renumber, strongest
from sbmcd.metrics.agreement import pairwise_f1

_LOWEST_RUNG, _HIGHEST_RUNG = -7, 60
"""Rung r is the resolution 2^(r / 2)."""
_PRICE_PER_DOUBT, _HIGHEST_PRICE = 5.0, 0.8
_CLEAR = 0.95
_DISCOUNTED = 0.8


@dataclass(frozen=True)
class Candidate:
    labels: np.ndarray
    counts: Counts

    def regrouped(self, groups: np.ndarray, counts: Counts) -> "Candidate":
        return Candidate(groups[self.labels], counts)


def quick_evidence(adjacency: sparse.csr_array, directed: bool, rng: np.random.Generator) -> float:
    """The evidence for the communities that one search finds."""
    return EdgeSearch(adjacency, directed, rng).polished(0).counts.evidence


class EdgeSearch:
    """Runs Leiden over a ladder of resolutions, polishes each result and judges them.

    Labels cover all nodes; -1 marks those without an edge. `all_detail` asks for the partition
    with the most evidence, however unstable.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        directed: bool,
        rng: np.random.Generator,
        all_detail: bool = False,
    ) -> None:
        self.highest_price = 0.0 if all_detail else _HIGHEST_PRICE
        self.linked = adjacency.sum(axis=0) + adjacency.sum(axis=1) > 0
        self.adjacency = adjacency if self.linked.all() else adjacency[self.linked][:, self.linked]
        self.nodes = Counts.of(self.adjacency, directed)
        self.network, self.rng = Network.of(self.adjacency), rng
        self.components = self._candidate(connected_components(self.adjacency, directed=False)[1])
        self.beat_rewirings = False
        """Whether `infer` found too little evidence, but more modularity than rewirings have."""
        self._found: dict[int, Candidate] = {}
        self._polished: dict[int, Candidate] = {}

    @property
    def fewest(self) -> int:
        """The number of communities when there is no structure to find."""
        return len(self.components.counts)

    def infer(self) -> np.ndarray:
        return self.everyone(self._inferred.labels)

    @property
    def is_clear(self) -> bool:
        """Whether one partition stands out, with no coarser structure above it."""
        counts = self._inferred.counts
        distinct = self._gain(self._inferred) > max(self.components.counts.evidence, 0)
        return distinct and self._stability() >= _CLEAR and counts.mixes_evenly

    def exactly(self, k: int, across_components: bool = True) -> np.ndarray:
        """The best of the partitions that finer ones give when merged down to k."""
        self.infer()
        while len(self.found(max(self._found)).counts) < k:
            self.found(max(self._found) + 1)
        options = [
            self._merged_to(option, k, across_components)
            for option in (*self._found.values(), *self._polished.values())
            if len(option.counts) >= k
        ]
        return self.everyone(max(options, key=self._gain).labels)

    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray:
        """Small communities join the one that they link to most; small components get -1."""
        labels = labels[self.linked]
        while True:
            counts = self.nodes.merged(labels)
            links = sparse.triu(counts.arcs + counts.arcs.T, 1)
            partners = strongest((links + links.T).tocsr())
            small = np.flatnonzero((counts.sizes < min_size) & (partners >= 0))
            if not len(small):
                return self.everyone(
                    renumber(np.where(counts.sizes[labels] < min_size, -1, labels))
                )
            joins = sparse.coo_array((np.ones(len(small)), (small, partners[small])), links.shape)
            labels = connected_components(joins, directed=False)[1][labels]

    def found(self, rung: int) -> Candidate:
        if rung not in self._found:
            self._found[rung] = self._candidate(leiden(self.network, 2 ** (rung / 2), self.rng))
        return self._found[rung]

    def polished(self, rung: int) -> Candidate:
        if rung not in self._polished:
            self._polished[rung] = self._polish(self.found(rung), lambda counts: counts.evidence)
        return self._polished[rung]

    @cached_property
    def _inferred(self) -> Candidate:
        self._climb(1, self._gain)
        self._climb(-1, self._gain)
        if max(map(self._gain, self._polished.values())) <= 1e-6:
            return self._faint()
        self._climb(-1, self._worth())
        return max(self._polished.values(), key=self._worth())

    def _climb(self, step: int, score: Callable[[Candidate], float]) -> None:
        """Extends the ladder one way, until two rungs in a row bring nothing."""
        rung, best, idle = 0, score(self.polished(0)), 0
        while idle < 2 and _LOWEST_RUNG <= (rung := rung + step) <= _HIGHEST_RUNG:
            value = score(self.polished(rung))
            too_coarse = step > 0 and self.found(rung).counts.entropy < math.log(2) + self._base
            idle = 0 if value > best + 1e-3 * abs(best) or too_coarse else idle + 1
            best = max(best, value)
            if len(self.found(rung).counts) == len(self.nodes):
                return

    @property
    def _base(self) -> float:
        return self.components.counts.entropy

    def _gain(self, candidate: Candidate) -> float:
        return candidate.counts.evidence - self.components.counts.evidence

    def _stability(self) -> float:
        """How well the partition with the most evidence agrees with the rungs next to it."""
        rungs = self._polished
        best = max(rungs.values(), key=self._gain)
        alike = {rung: pairwise_f1(best.labels, each.labels) for rung, each in rungs.items()}
        return max(
            float(np.mean([alike[near] for near in (rung - 1, rung + 1) if near in rungs]))
            for rung in rungs
            if alike[rung] > 0.99
        )

    def _worth(self) -> Callable[[Candidate], float]:
        """Evidence, less a price on detail that grows as the best partition is less stable.

        Where a graph has structure at every scale, evidence keeps rising with detail that no two
        searches agree on. The price moves the choice back to where most of it is already gained.
        """
        best = max(self._polished.values(), key=self._gain)
        price = min(_PRICE_PER_DOUBT * (1 - self._stability()), self.highest_price)
        price *= self._gain(best) / (best.counts.entropy - self._base)
        return lambda each: self._gain(each) - price * (each.counts.entropy - self._base)

    def _faint(self) -> Candidate:
        """Small or very sparse graphs have too few edges to pay for naming real communities.

        If theirs beat chance, they are chosen with the cost of naming discounted.
        """

        def discounted(counts: Counts) -> float:
            split = len(counts) > self.fewest
            return counts.edge_evidence - _DISCOUNTED * counts.naming_cost if split else -math.inf

        if len(self.found(0).counts) > self.fewest and beats_chance(
            self.adjacency, self.nodes.directed, self.components.labels, self.rng
        ):
            self.beat_rewirings = True
            return self._polish(self.found(0), discounted)
        return self.components

    def _polish(self, best: Candidate, score: Callable[[Counts], float]) -> Candidate:
        for _ in range(2):
            start = best
            for groups, counts in merges(start.counts):
                if score(counts) > score(best.counts):
                    best = start.regrouped(groups, counts)
                elif len(counts) < 0.7 * len(best.counts):
                    break
            best = self._moved(best)
        return best

    def _merged_to(self, start: Candidate, k: int, across_components: bool) -> Candidate:
        for groups, counts in merges(start.counts, k, across_components):
            merged = start.regrouped(groups, counts)
        moved = self._moved(self._moved(merged))
        return moved if len(moved.counts) == k else merged

    def _moved(self, start: Candidate) -> Candidate:
        return self._candidate(move_nodes(self.network, start.labels, start.counts))

    def _candidate(self, labels: np.ndarray) -> Candidate:
        labels = labels.astype(np.int64, copy=False)
        return Candidate(labels, self.nodes.merged(labels))

    def everyone(self, labels: np.ndarray) -> np.ndarray:
        full = np.full(len(self.linked), -1)
        full[self.linked] = labels
        return full
