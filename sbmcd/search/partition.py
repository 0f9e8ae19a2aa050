"""From a prepared graph to the start's partition, and the evidence of any other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import unit_rows
from sbmcd.config.fit import Settings
from sbmcd.constants import PRICE_OF_DOUBT, SLACK, STRAY, TOLERANCE, VIEW_WIDTH
from sbmcd.core.membership import renumber
from sbmcd.core.observer import Observer
from sbmcd.model.evidence import Evidence
from sbmcd.model.moves import move_nodes
from sbmcd.model.observing import observe
from sbmcd.preprocess.preparation import Prepared
from sbmcd.preprocess.smoothing import Smoothing
from sbmcd.search.calibration import kept_share
from sbmcd.search.search import Search
from sbmcd.search.sizing import sized
from sbmcd.search.stability import stabilities


@dataclass(frozen=True)
class Verdict:
    evidence: Evidence
    """For each node's strongest community, against the undivided answer, or if it is that one,
    against a single community."""
    divided: bool
    """Whether it is more than one community or, without features, the connected components."""
    view: str | None = None
    """The one that proposed the start: `edges`, `features` or `both`."""


@dataclass(frozen=True)
class Partition:
    labels: np.ndarray
    """-1 marks a node that nothing places."""
    searches: list[tuple[np.ndarray, Search]]
    """Those that the nodes were shared out among, each with its nodes; the main one first."""
    whole: tuple[np.ndarray, Search]
    """The same for all nodes together."""
    smoothed: tuple[Smoothing, np.ndarray] | None
    """The features' smoothing over the graph, and its points."""

    @cached_property
    def evidence(self) -> Evidence:
        return self.evidence_of(self.labels)

    @property
    def feature_share(self) -> float:
        """Of the evidence."""
        edges, features = (
            max(self.evidence.edges, 0) + self.evidence.weights,
            self.evidence.features,
        )
        return features / max(edges + features, 1e-9) if self.searches[0][1].observed.edges else 1.0

    @property
    def weight_spread(self) -> float:
        """The deviation at which the log weights are the log odds that an edge is inside."""
        nodes, search = self.searches[0]
        return min(search.observed.edges.weight_slope(self.labels[nodes]), 1)

    @property
    def doubt(self) -> float:
        return self.searches[0][1].doubt

    @property
    def balance(self) -> tuple[float, float]:
        """For training: the features' share, and the price of entropy."""
        return self.feature_share, PRICE_OF_DOUBT * self.doubt * self.feature_share**0.5

    def holds(self, labels: np.ndarray, trained: bool) -> bool:
        """Whether these labels keep the partition's evidence, but for a little.

        A network may give up more of the features', as far as the searches were in doubt. A node's
        words are no independent witnesses, so their likeliest partition is overfitted.
        """
        own = self.evidence
        allowed = SLACK * abs(own.fit) + trained * TOLERANCE * self.doubt * own.features
        return self.evidence_of(labels).gain >= own.gain - allowed

    def moved(self, labels: np.ndarray, held: np.ndarray, sweeps: int = 1) -> np.ndarray:
        """These labels after the moves of the nodes that are not held. General blocks have none."""
        (nodes, whole), labels = self.whole, labels.copy()
        if not (whole.general or held[nodes].all()):
            own = labels[nodes]
            labels[nodes] = move_nodes(whole.observed, own, sweeps, whole.features, held[nodes])
        return labels

    def stabilities(self, members: sparse.csr_array, one_scale: bool) -> np.ndarray:
        """Of each column of nodes x communities. Nodes that no search saw count as stable."""
        members, lost = members.sign(), np.zeros(members.shape[1])
        for nodes, search in self.searches:
            lost += (own := members[nodes]).sum(axis=0) * (1 - stabilities(search, own, one_scale))
        return (1 - lost / np.maximum(members.sum(axis=0), 1)).clip(0, 1)

    def accuracy(
        self, labels: np.ndarray, stabilities: np.ndarray, rng: np.random.Generator
    ) -> float | None:
        """The share of nodes that are expected to be right: by the model's own posterior, or if
        that is less, by the searches' agreement, since a Jaccard index J keeps 2J / (1 + J)."""
        nodes, search = self.searches[0]
        if search.general or not search.divides(own := labels[nodes]):
            return None
        jaccard = stabilities[own[own >= 0]]
        return min(kept_share(search, own, rng), float(np.mean(2 * jaccard / (1 + jaccard))))

    def verdict(self, labels: np.ndarray) -> Verdict:
        divided = any(search.divides(labels[nodes]) for nodes, search in self.searches)
        evidence = self.evidence_of(labels) if divided else self._of_components(labels)
        return Verdict(evidence, divided, self.searches[0][1].view)

    def _of_components(self, labels: np.ndarray) -> Evidence:
        terms = (each.observed.evidence(renumber(labels[nodes])) for nodes, each in self.searches)
        return sum(terms, Evidence())

    def evidence_of(self, labels: np.ndarray) -> Evidence:
        terms = (search.evidence(renumber(labels[nodes])) for nodes, search in self.searches)
        return sum(terms, Evidence())


def verdict_on(prepared: Prepared, labels: np.ndarray) -> Verdict:
    """For labels that no search proposed, against one community."""
    return Verdict(observe(prepared).evidence(renumber(labels)), bool(labels.max() > 0))


def find_partition(
    prepared: Prepared,
    settings: Settings,
    rng: np.random.Generator,
    observer: Observer,
    brief: bool = False,
) -> Partition:
    general, smoothed = settings.structure == "general", None
    if prepared.scaling:
        directional = prepared.scaling.mostly_counts
        smoothed = Smoothing.fit(prepared.components, prepared.links, directional, general)

    def search_of(kept: np.ndarray) -> Search:
        search = _search(prepared.among(kept), smoothed[1][kept] if smoothed else None)
        sides = prepared.graph.second[kept] if general and prepared.graph.sides else None
        return replace(
            search,
            general=general,
            rng=rng,
            observer=observer,
            sides=sides,
            brief=brief,
            for_cover=settings.overlap,
        )

    placeable = prepared.graph.linked | prepared.described
    nodes, whole = np.flatnonzero(placeable), search_of(placeable)
    searches = [(nodes, whole)]

    def inferred() -> np.ndarray:
        """The components that features reach are searched together, and the others by size."""
        informed = prepared.informed[nodes]
        if not informed.all():
            searches[:] = [(nodes[each], whole.among(each)) for each in _by_size(whole, ~informed)]
            if informed.any():
                searches.insert(0, (nodes[informed], search_of(prepared.informed)))
        labels = np.full(prepared.graph.nodes, -1)
        for own, search in searches:
            labels[own] = labels.max() + 1 + search.infer(stray=labels.max() >= 0)
        return labels[nodes]

    labels = np.full(prepared.graph.nodes, -1)
    labels[nodes] = sized(whole, inferred, settings)
    searches = [(nodes, whole)] if whole.chosen_from else searches
    return Partition(labels, searches, (nodes, whole), smoothed)


def _search(prepared: Prepared, smoothed: np.ndarray | None) -> Search:
    features = None
    if prepared.spreads is not None and prepared.scaling is not None:
        features = prepared.components[:, :VIEW_WIDTH] * prepared.spreads[:VIEW_WIDTH]
        features = unit_rows(features) if prepared.scaling.mostly_counts else features
    return Search(observe(prepared), prepared.graph.adjacency, features, smoothed)


def _by_size(search: Search, among: np.ndarray) -> list[np.ndarray]:
    """Marks the nodes of the largest components, then of the largest of the rest, and so on.

    Each class is searched on its own, so that stray components do not change how another is split.
    """
    if search.general:  # A block may span components.
        return [among]
    sizes, classes = np.bincount(search.components)[search.components] * among, []
    while (largest := sizes.max()) > 0:
        classes.append(sizes >= STRAY * largest)
        sizes = np.where(classes[-1], 0, sizes)
    return classes
