"""Runs Leiden over a ladder of resolutions, polishes each result and judges them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components

from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network, leiden
from sbmcd.blockmodel.polish import merges, move_nodes
from sbmcd.metrics.agreement import pairwise_f1

_LOWEST, _HIGHEST = 2**-3.5, 2**30
_PRICE_PER_DOUBT = 5.0
_CLEAR = 0.95
_DISCOUNTED = 0.8
_SAMPLE = 50_000
_CHEAP_MERGES = 50_000
"""Linked pairs of communities up to which a coarsened graph's every rung is polished."""


@dataclass(frozen=True)
class Candidate:
    labels: np.ndarray
    counts: Counts

    def regrouped(self, groups: np.ndarray, counts: Counts) -> "Candidate":
        return Candidate(groups[self.labels], counts)


class Ladder:
    """Groups a graph's nodes, or the `pieces` that they belong to. Labels are those of the units.

    Rung r is the resolution 2^(r / 2), or 2^r for pieces.
    """

    def __init__(
        self,
        nodes: Counts,
        network: Network,
        rng: np.random.Generator,
        highest_price: float,
        pieces: np.ndarray | None = None,
    ) -> None:
        self.rng, self.highest_price, self.pieces = rng, highest_price, pieces
        self.units, self.network, self._step = nodes, network, 2**0.5
        if pieces is not None:
            self.units, self._step = nodes.merged(pieces), 2.0
            self.network = Network.of(self.units.arcs, nodes.directed).without_loops()
        self.components = self._candidate(connected_components(self.network.links, False)[1])
        self._found: dict[int, Candidate] = {}
        self._polished: dict[int, Candidate] = {}

    def of_nodes(self, labels: np.ndarray) -> np.ndarray:
        return labels if self.pieces is None else labels[self.pieces]

    @cached_property
    def best(self) -> Candidate | None:
        """None if no partition has more evidence than the components."""
        self._climb(1, self._gain)
        self._climb(-1, self._gain)
        if max(map(self._gain, self._polished.values())) <= 1e-6:
            return None
        self._climb(-1, self._worth())
        worth = self._worth()
        best = max(self._polished.values(), key=worth)
        if self._is_cheap(best):
            return best
        return max(best, self._polish(best, lambda counts: counts.evidence), key=worth)

    @property
    def is_clear(self) -> bool:
        """Whether one partition stands out, with no coarser structure above it."""
        if self.best is None or self._gain(self.best) <= max(self.components.counts.evidence, 0):
            return False
        return self._stability() >= _CLEAR and self.best.counts.mixes_evenly

    def faint(self) -> Candidate:
        """The best split of the components, with the cost of naming discounted."""

        def discounted(counts: Counts) -> float:
            split = len(counts) > len(self.components.counts)
            return counts.edge_evidence - _DISCOUNTED * counts.naming_cost if split else -math.inf

        return self._polish(self.found(0), discounted)

    def exactly(self, k: int, across_components: bool) -> Candidate:
        """The best of the partitions that finer ones give when merged down to k."""
        self.best  # noqa: B018 - it climbs the ladder
        while len(self.found(max(self._found)).counts) < k:
            self.found(max(self._found) + 1)
        rungs = [*self._found.values(), *self._polished.values()]
        options = [each for each in rungs if len(each.counts) >= k]
        if self.pieces is not None:
            options = sorted(options, key=lambda each: len(each.counts))[:4]
        merged = (self._merged_to(each, k, across_components) for each in options)
        return max(merged, key=self._gain)

    def found(self, rung: int) -> Candidate:
        if rung not in self._found:
            self._found[rung] = self._candidate(leiden(self.network, self._step**rung, self.rng))
        return self._found[rung]

    def polished(self, rung: int) -> Candidate:
        if rung not in self._polished:
            found = self._polished[rung] = self.found(rung)
            if self._is_cheap(found):
                self._polished[rung] = self._polish(found, lambda counts: counts.evidence)
        return self._polished[rung]

    def _is_cheap(self, candidate: Candidate) -> bool:
        return self.pieces is None or candidate.counts.arcs.nnz <= _CHEAP_MERGES

    def _climb(self, step: int, score: Callable[[Candidate], float]) -> None:
        """Extends the ladder one way, until two rungs in a row bring nothing."""
        rung, best, idle = 0, score(self.polished(0)), 0
        while idle < 2 and 0.99 * _LOWEST <= self._step ** (rung := rung + step) <= _HIGHEST:
            value = score(self.polished(rung))
            too_coarse = step > 0 and self.found(rung).counts.entropy < math.log(2) + self._base
            idle = 0 if value > best + 1e-3 * abs(best) or too_coarse else idle + 1
            best = max(best, value)
            if len(self.found(rung).counts) == len(self.units):
                return

    @property
    def _base(self) -> float:
        return self.components.counts.entropy

    def _gain(self, candidate: Candidate) -> float:
        return candidate.counts.evidence - self.components.counts.evidence

    def _stability(self) -> float:
        """How well the partition with the most evidence agrees with the rungs next to it."""
        rungs, units = self._polished, self.of_nodes(np.arange(len(self.units)))
        units = units[:: 1 + len(units) // _SAMPLE]
        best = max(rungs.values(), key=self._gain).labels[units]
        alike = {rung: pairwise_f1(best, each.labels[units]) for rung, each in rungs.items()}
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

    def _polish(self, best: Candidate, score: Callable[[Counts], float]) -> Candidate:
        passes, reach = (2, 0.7) if self.pieces is None else (1, 0.9)
        for _ in range(passes):
            start = best
            for groups, counts in merges(start.counts):
                if score(counts) > score(best.counts):
                    best = start.regrouped(groups, counts)
                elif len(counts) < reach * len(best.counts):
                    break
            best = self._moved(best)
        return best

    def _merged_to(self, start: Candidate, k: int, across_components: bool) -> Candidate:
        for groups, counts in merges(start.counts, k, across_components):
            merged = start.regrouped(groups, counts)
        moved = self._moved(self._moved(merged))
        return moved if len(moved.counts) == k else merged

    def _moved(self, start: Candidate) -> Candidate:
        if self.pieces is not None:  # A move takes the rates as given, and a piece changes them.
            return start
        return self._candidate(move_nodes(self.network, start.labels, start.counts))

    def _candidate(self, labels: np.ndarray) -> Candidate:
        labels = labels.astype(np.int64, copy=False)
        return Candidate(labels, self.units.merged(labels))
