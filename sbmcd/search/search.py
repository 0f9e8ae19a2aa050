"""Runs several searches over the views of some nodes, and picks one partition."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import cycle, islice
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.quotient import components
from sbmcd.compute.threads import in_threads
from sbmcd.constants import REPRODUCIBLE, SAME
from sbmcd.core.graph import submatrix
from sbmcd.core.membership import renumber
from sbmcd.core.observer import SILENT, Observer
from sbmcd.model.blocks import BlockCounts
from sbmcd.model.edges import Edges
from sbmcd.model.evidence import Evidence, Observations
from sbmcd.model.mean_field import general_blocks
from sbmcd.model.moves import move_nodes
from sbmcd.preprocess.weights import Tempering
from sbmcd.search.budget import SWEEPS, Budget
from sbmcd.search.candidates import Candidate, by_k_means, by_leiden, cut_to
from sbmcd.search.nesting import crossed
from sbmcd.search.one_sided import one_sided
from sbmcd.search.pool import Pool
from sbmcd.search.scale import Choice, choose
from sbmcd.search.signed_view import SignedView
from sbmcd.search.views import EdgeView, PointView, Units, View


@dataclass
class Search:
    """Every node has an edge or features."""

    observed: Observations
    adjacency: sparse.csr_array
    features: np.ndarray | None
    """In a few dimensions."""
    smoothed: np.ndarray | None
    """The same, smoothed over the graph."""
    general: bool = False
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    observer: Observer = SILENT
    view: str = "edges"
    """The one that proposed the last answer."""
    doubt: float = 0.0
    """In the choice of that answer."""
    chosen_from: Pool | None = field(default=None, init=False)
    """What that answer was chosen from."""
    sides: np.ndarray | None = None
    """Marks a two-mode graph's second side, where no block may hold nodes of both."""
    brief: bool = False
    for_cover: bool = False

    @cached_property
    def undivided(self) -> np.ndarray:
        """The answer where there is no structure. Only features or blocks can join components."""
        if self.sides is not None:
            return renumber(self.sides.astype(int))
        if self.features is not None or self.general:
            return np.zeros(len(self.observed), int)
        return self.components

    @cached_property
    def components(self) -> np.ndarray:
        links, opposition = self.observed.edges.graph.links, self.observed.opposition
        return components(links + opposition.graph.links if opposition else links)

    def among(self, kept: np.ndarray) -> Self:
        """The search of the marked nodes by their edges alone."""
        if kept.all() and self.features is None:
            return self
        adjacency = submatrix(self.adjacency, kept)
        opposition = self.observed.opposition.among(kept) if self.observed.opposition else None
        observed = Observations(Edges.of(adjacency, self._directed), opposition=opposition)
        alone = replace(self, observed=observed, adjacency=adjacency, features=None, smoothed=None)
        return alone if self.sides is None else replace(alone, sides=self.sides[kept])

    def evidence(self, labels: np.ndarray) -> Evidence:
        """Against `undivided`."""
        return self.observed.evidence(labels) - self._baseline

    def divides(self, labels: np.ndarray) -> bool:
        """Whether the labels split anything that `undivided` keeps whole."""
        return bool(self._within_components(labels + 1).max() > self.undivided.max())

    @cached_property
    def pool(self) -> Pool:
        """Candidates of all scales."""

        def run(view: View, by_graph: bool, rng: np.random.Generator) -> list[Candidate]:
            judge = partial(self.judged, view.name, by_graph, self.budget.sweeps)
            if by_graph:
                return by_leiden(view.units(rng), judge, self.budget.step, rng)
            most = min(self.budget.clusters, len(self.observed) // 2)
            return by_k_means(view, most, judge, rng)

        by_graph = Pool.of(searches := self._each(run, by_graph=True))
        if self._is_settled(by_graph):
            return by_graph
        return Pool.of(searches + self._each(run, by_graph=False))

    @property
    def divisible(self) -> bool:
        return bool(np.bincount(self.undivided).max() >= 4)

    def infer(self, stray: bool = False) -> np.ndarray:
        """A partition that the evidence does not prove is still taken if it is reproducible.

        The few edges of a tree or of a tiny graph cannot pay for any naming. Unless they are
        `stray`, the edges' term alone then chooses, if the searches leave no doubt of its peak.
        """
        if not self.divisible:
            return self.undivided
        pool = self.chosen_from = self.pool
        choice, baseline = choose(pool, doubts=not self.for_cover), self._baseline
        best = self._taken(choice, self.judged)
        if best.evidence.total > baseline.total:
            return best.labels
        gains = best.evidence.gain > baseline.gain
        if not stray and max(each.evidence.total for each in pool.candidates) <= baseline.total:
            free = choose(pool, np.array([each.evidence.edges for each in pool.candidates]))
            if not gains or free.doubt < 1 - SAME < 1 - choice.agreement:
                choice, best = free, free.candidate
                gains = best.evidence.edges > baseline.edges
        taken = gains and choice.agreement >= REPRODUCIBLE
        return best.labels if taken else self.undivided

    def exactly(self, k: int, across_components: bool = True) -> np.ndarray:
        """Unless `across_components`, no community spans two that `undivided` keeps apart."""

        def judged(view: str, by_graph: bool, sweeps: int, labels: np.ndarray) -> Candidate:
            moved = self._refined(labels, by_graph, sweeps)
            labels = np.maximum(moved if moved.max() == k - 1 else labels, 0)
            if self.sides is not None:
                labels = one_sided(self.adjacency, labels, self.sides, k)
            if not across_components:
                labels = self._within_components(labels)
            return self.candidate(labels, view, by_graph)

        def run(view: View, by_graph: bool, rng: np.random.Generator) -> list[Candidate]:
            if by_graph:
                proposals = cut_to(view.units(rng), k, across_components, self.budget.step, rng)
            else:
                tries = self.budget.searches // 2 * (k <= self.budget.clusters)
                proposals = (view.k_means(k, rng) for _ in range(tries))
            found = map(partial(judged, view.name, by_graph, self.budget.sweeps), proposals)
            return [each for each in found if each.k == k]

        if k == 1:
            return np.zeros(len(self.observed), int)
        searches = self._each(run, True) + self._each(run, False)
        if not any(searches):  # The views have fewer than k units.
            self.budget = replace(self.budget, in_pieces=False)
            del self._plan
            searches = self._each(run, True)
        self.chosen_from = Pool.of(searches)
        return self._taken(choose(self.chosen_from), judged).labels

    def candidate(self, labels: np.ndarray, view: str = "", by_graph: bool = True) -> Candidate:
        return Candidate(labels.astype(np.int32), self.observed.evidence(labels), view, by_graph)

    def judged(self, view: str, by_graph: bool, sweeps: int, labels: np.ndarray) -> Candidate:
        labels = self._within_components(self._refined(labels, by_graph, sweeps))
        return self.candidate(labels, view, by_graph)

    def _is_settled(self, pool: Pool) -> bool:
        """Whether k-means, which finds a few faint communities, is not due: Leiden's answer is
        proven, agreed on and beyond its reach. On a large graph one of the last two will do."""
        choice, needed = choose(pool), any if self.budget.in_pieces else all
        proven = choice.candidate.evidence.total > self._baseline.total
        beyond = choice.candidate.entropy > np.log(self.budget.clusters)
        return proven and needed([choice.agreement >= REPRODUCIBLE, beyond]) and not self.general

    def _taken(
        self, choice: Choice, judged: Callable[[str, bool, int, np.ndarray], Candidate]
    ) -> Candidate:
        """The chosen candidate, refined further if that gains."""
        best, self.view, self.doubt = choice.candidate, choice.candidate.view, choice.doubt
        further = judged(best.view, best.by_graph, SWEEPS, best.labels)
        better = further.evidence.gain > best.evidence.gain
        return further if better else best

    def _each(
        self, run: Callable[[View, bool, np.random.Generator], list[Candidate]], by_graph: bool
    ) -> list[list[Candidate]]:
        """Runs the searches by Leiden, or those by k-means, each with a generator of its own."""
        plan = [search for search in self._plan if search[1] == by_graph]

        def one(task: tuple[tuple[View, bool], np.random.Generator]) -> list[Candidate]:
            found = run(*task[0], task[1])
            advance()
            return found

        with self.observer.stage("Searching", len(plan)) as advance:
            tasks = list(zip(plan, self.rng.spawn(len(plan)), strict=True))
            return list(map(one, tasks)) if self.budget.in_turn else in_threads(one, tasks)

    @cached_property
    def _plan(self) -> list[tuple[View, bool]]:
        """Leiden and k-means on each view, repeated until there are enough searches."""
        views, budget = list[View](), self.budget
        if self.observed.edges:
            if len((edges := self.observed.edges).weights):
                arcs = Tempering.fit(self.adjacency).apply(self.adjacency)
                weighted = BlockCounts(arcs, self._directed), LinkGraph.of(arcs, self._directed)
                views.append(EdgeView(Units(*weighted), self.general, budget))
            views.append(EdgeView(Units(edges.blocks, edges.graph), self.general, budget))
        if self.observed.opposition:
            views.append(SignedView(self.observed.edges, self.observed.opposition, budget))
        if self.features is not None and self.smoothed is not None:
            points = [("both" if views else "features", self.smoothed), ("features", self.features)]
            views += in_threads(lambda named: PointView(*named, budget), points)
        plan = [(view, by_graph) for by_graph in (True, False) for view in views]
        return list(islice(cycle(plan), max(budget.searches, len(plan))))

    def _refined(self, labels: np.ndarray, by_graph: bool, sweeps: int) -> np.ndarray:
        if self.general and not by_graph:
            return general_blocks(self.observed, labels, sweeps)
        sweeps = sweeps or int(labels.min() < 0)
        return renumber(move_nodes(self.observed, labels, sweeps, self.features))

    def _within_components(self, labels: np.ndarray) -> np.ndarray:
        return crossed(labels, self.undivided) if self.undivided.any() else renumber(labels)

    @cached_property
    def _baseline(self) -> Evidence:
        return self.observed.evidence(self.undivided)

    @cached_property
    def budget(self) -> Budget:
        return Budget.of(self.observed, self.brief)

    @property
    def _directed(self) -> bool:
        return self.observed.edges.blocks.directed
