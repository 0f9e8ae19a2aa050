"""Chooses the start: whether the edges or the features lead, and how many communities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.assortative import EdgeSearch
from sbmcd.blockmodel.coarsening import is_large
from sbmcd.blockmodel.columns import WIDEST, fold
from sbmcd.blockmodel.contextual import PointSearch
from sbmcd.blockmodel.cores import without_twins
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.general import BlockSearch
from sbmcd.blockmodel.lead import features_lead, has_structure
from sbmcd.blockmodel.weights import Tempering
from sbmcd.catalog import LOSSES
from sbmcd.config.fit import PAPER_WIDTH, Settings
from sbmcd.core.graph import Graph
from sbmcd.core.model import Part
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.features.borrowing import Borrowing
from sbmcd.features.embedding import DIRECTIONAL_FROM, POINT_AXES, Agreement, Descriptors, Smoothing
from sbmcd.features.neighbours import neighbour_graph
from sbmcd.features.scaling import Scaling
from sbmcd.workflows.sizing import MOST_CELLS, check_room, sized
from sbmcd.workflows.view import as_part, undirected, working_graph

_NOTHING = "There is nothing to group by: no edges, and no feature that varies."


@dataclass(frozen=True)
class Start:
    """A first partition, with -1 for a node that nothing places, and the parts that gave it."""

    labels: np.ndarray
    width: int
    """The number of columns that the network gives."""
    source: str | None
    parts: dict[str, Part]
    beat_rewirings: bool = False


def infers_cover(graph: Graph, settings: Settings) -> bool:
    """Whether overlap may change the number of communities, by joining twins and adding cores."""
    free = settings.has_start and not settings.k and settings.resolution == 1
    return settings.overlap and free and graph.edges > 0 and not is_large(graph.adjacency)


def no_start(
    graph: Graph, settings: Settings, rng: np.random.Generator, observer: Observer
) -> Start:
    """The paper's way: the network's width caps k, and features go in as they are."""
    parts: dict[str, Part] = {}
    if (
        not graph.edges
        and _describe(graph, Borrowing(graph, settings.structure), rng, parts) is None
    ):
        raise InputError(_NOTHING)
    if graph.weighted and LOSSES[settings.loss].binary:
        observer.note(f"In its published form, {settings.loss} ignores the weights.")
    nodes = graph.nodes if graph.features else int(graph.linked.sum())
    width = settings.k or min(settings.max_k or PAPER_WIDTH, nodes)
    check_room(width, 1, nodes, dense=True)
    return Start(np.full(graph.nodes, -1), width, None, parts)


def find_start(
    graph: Graph, settings: Settings, rng: np.random.Generator, observer: Observer
) -> Start:
    parts: dict[str, Part] = {}
    if graph.weighted and graph.edges:
        tempering = graph.team.led(lambda: Tempering.fit(graph.adjacency, graph.directed, rng), rng)
        parts["weights"] = as_part(tempering)
        if not tempering.power and np.ptp(graph.adjacency.data):
            observer.note("The weights blur the communities, so only the edges themselves count.")
    borrowing = Borrowing(graph, settings.structure)
    described = _describe(graph, borrowing, rng, parts)
    if described is None and not graph.edges:
        raise InputError(_NOTHING)
    return graph.team.led(
        lambda: _search(graph, settings, rng, observer, parts, borrowing, described), rng
    )


def _search(
    graph: Graph,
    settings: Settings,
    rng: np.random.Generator,
    observer: Observer,
    parts: dict[str, Part],
    borrowing: Borrowing,
    described: tuple[Descriptors, np.ndarray] | None,
) -> Start:
    """Needs only the edges and the descriptors, so that one process can do it."""
    general = settings.structure == "general"
    if (
        general
        and graph.directed
        and not graph.adjacency.sum(0) @ graph.adjacency.sum(1).astype(bool)
    ):
        # No node both sends and receives, so the degrees would explain the two sides away.
        parts["direction"] = {"ignored": np.array(True)}
    adjacency = working_graph(graph, parts, described and described[1])
    edges = (
        BlockSearch(adjacency, graph.directed, rng)
        if general
        else EdgeSearch(adjacency, graph.directed, rng, settings.overlap, observer)
    )
    starts = _Starts(graph, settings, rng, observer, parts, adjacency, edges)
    by_features = described and starts.by_features(*described, borrowing)
    return by_features or starts.by_edges()


@dataclass(frozen=True)
class _Starts:
    """The two kinds of start for one graph. Each adds its stages to `parts`."""

    graph: Graph
    settings: Settings
    rng: np.random.Generator
    observer: Observer
    parts: dict[str, Part]
    adjacency: sparse.csr_array
    edges: EdgeSearch | BlockSearch

    @cached_property
    def links(self) -> sparse.csr_array:
        return undirected(self.adjacency, self.graph.directed)

    def by_features(
        self, reducer: Descriptors, descriptors: np.ndarray, borrowing: Borrowing
    ) -> Start | None:
        """None if the edges should lead."""
        graph, settings, edges = self.graph, self.settings, self.edges
        general = isinstance(edges, BlockSearch)
        agreement = Agreement.measure(descriptors, self.links, general)
        trust = agreement.trust if graph.edges else 0.0
        nodes = Counts.of(self.adjacency, graph.directed)
        structured = bool(graph.edges) and has_structure(nodes, edges.infer(), edges.fewest)
        if structured and not trust:
            self._set_features_aside("they are unrelated to the edges")
            return None
        placeable = (settings.k or 0) <= int(graph.linked.sum())
        if structured and placeable and is_large(graph.adjacency) and edges.is_clear:
            return None

        filled = borrowing.apply(descriptors)
        smoothing, points = Smoothing.fit(filled, reducer.spreads, agreement, trust, self.links)
        guide = nodes if trust == 1 and points.shape[1] < POINT_AXES and not general else None
        if not trust and points.shape[1] >= DIRECTIONAL_FROM:
            near = neighbour_graph(filled * reducer.spreads) if graph.edges else self.adjacency
            guide = Counts.of(near, directed=False)
        search = PointSearch(points, self.rng, guide)
        if structured:
            lead = not placeable or features_lead(
                nodes, search.infer(), edges, descriptors, agreement.shared
            )
        else:
            lead = bool(trust or settings.k or search.stands_out())
        if graph.edges and not lead:
            if not trust:
                self._set_features_aside("they are unrelated to the edges")
            return None

        _explain_features(bool(graph.edges), trust, lead, self.observer)
        self.parts.update(smoothing=as_part(smoothing), balance={"trust": np.array(trust)})
        asked = settings if lead else replace(settings, max_k=1)
        labels = self._distinct(sized(search, asked, graph.nodes, dense=True))
        return Start(labels, labels.max() + 1, "features", self.parts)

    def by_edges(self) -> Start:
        edges, parts, general = self.edges, self.parts, isinstance(self.edges, BlockSearch)
        labels = self._distinct(sized(edges, self.settings, int(self.graph.linked.sum()), general))
        if not self.settings.k and edges.infer().max() < edges.fewest:
            within = " inside any connected component" if edges.fewest > 1 else ""
            self.observer.note(
                f"No community structure{within}: a random graph would split as well."
            )
        widest = min(WIDEST, MOST_CELLS // len(labels))
        if "scaling" in parts and labels.max() >= widest and not general:
            self._set_features_aside(f"the edges show more than {widest} communities")
        own_columns = general or "scaling" in parts
        columns = np.arange(labels.max() + 1) if own_columns else fold(self.links, labels)
        parts["start"] = {"labels": labels, "columns": columns}
        beat_rewirings = isinstance(edges, EdgeSearch) and edges.beat_rewirings
        return Start(labels, columns.max() + 1, "edges", parts, beat_rewirings)

    def _distinct(self, labels: np.ndarray) -> np.ndarray:
        joins_twins = infers_cover(self.graph, self.settings)
        return without_twins(self.links, labels) if joins_twins else labels

    def _set_features_aside(self, reason: str) -> None:
        self.observer.note(f"The features are set aside: {reason}.")
        del self.parts["scaling"], self.parts["descriptors"]


def _explain_features(has_edges: bool, trust: float, clustered: bool, observer: Observer) -> None:
    if not has_edges:
        observer.note("With no edges, each node is linked to its nearest in features.")
    elif not trust:
        observer.note("The edges look random, so the features alone decide.")
    if not clustered:
        observer.note("No community structure: random features would cluster as well.")


def _describe(
    graph: Graph, borrowing: Borrowing, rng: np.random.Generator, parts: dict[str, Part]
) -> tuple[Descriptors, np.ndarray] | None:
    """Adds the stages that reduce the features to `parts`, unless no feature varies."""
    if graph.features is None:
        return None
    scaling = Scaling.fit(graph.features.matrix, graph.team)
    inputs = scaling.apply(graph.features.matrix)
    reducer = Descriptors.fit(inputs, rng, borrowing.apply, graph.team)
    if not reducer.whitening.size:
        return None
    parts |= {"scaling": as_part(scaling), "descriptors": as_part(reducer)}
    return reducer, borrowing.blanked(graph.team.stacked(reducer.apply(inputs)))
