"""Chooses the start: whether the edges or the features lead, and how many communities."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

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
from sbmcd.features.embedding import POINT_AXES, Agreement, Descriptors, Smoothing
from sbmcd.features.neighbours import neighbour_graph
from sbmcd.features.scaling import Scaling
from sbmcd.workflows.view import as_part, undirected, working_graph

_NOTHING = "There is nothing to group by: no edges, and no feature that varies."
_MOST_CELLS = 500_000_000
"""Nodes x communities, where each community needs a column of its own."""


class Search(Protocol):
    @property
    def fewest(self) -> int: ...
    def infer(self) -> np.ndarray: ...
    def exactly(self, k: int, across_components: bool = True) -> np.ndarray: ...
    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray: ...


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
    _check_room(width, 1, nodes, dense=True)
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
    links = undirected(adjacency, graph.directed)
    edges = (
        BlockSearch(adjacency, graph.directed, rng)
        if general
        else EdgeSearch(adjacency, graph.directed, rng, settings.overlap, observer)
    )

    def distinct(labels: np.ndarray) -> np.ndarray:
        return without_twins(links, labels) if infers_cover(graph, settings) else labels

    if described:
        reducer, descriptors = described
        agreement = Agreement.measure(descriptors, links, general)
        trust = agreement.trust if graph.edges else 0.0
        nodes = Counts.of(adjacency, graph.directed)
        structured = bool(graph.edges) and has_structure(nodes, edges.infer(), edges.fewest)
        if trust or not structured:
            filled = borrowing.apply(descriptors)
            smoothing, points = Smoothing.fit(filled, reducer.spreads, agreement, trust, links)
            guide = nodes if trust == 1 and points.shape[1] < POINT_AXES and not general else None
            if not trust:
                near = neighbour_graph(filled * reducer.spreads) if graph.edges else adjacency
                guide = Counts.of(near, directed=False)
            search = PointSearch(points, rng, guide)
            if structured:
                lead = (settings.k or 0) > int(graph.linked.sum()) or features_lead(
                    nodes, search.infer(), edges, descriptors, agreement.shared
                )
            else:
                lead = bool(trust or settings.k or search.stands_out())
            if lead or not graph.edges:
                _explain_features(bool(graph.edges), trust, lead, observer)
                parts |= {"smoothing": as_part(smoothing), "balance": {"trust": np.array(trust)}}
                asked = settings if lead else replace(settings, max_k=1)
                labels = distinct(_resolve(search, asked, graph.nodes, dense=True))
                return Start(labels, labels.max() + 1, "features", parts)
        if not trust:
            _set_features_aside(parts, "they are unrelated to the edges", observer)

    labels = distinct(_resolve(edges, settings, int(graph.linked.sum()), dense=general))
    if not settings.k and edges.infer().max() < edges.fewest:
        within = " inside any connected component" if edges.fewest > 1 else ""
        observer.note(f"No community structure{within}: a random graph would split as well.")
    if "scaling" in parts and labels.max() >= WIDEST and not general:
        _set_features_aside(parts, f"the edges show more than {WIDEST} communities", observer)
    columns = np.arange(labels.max() + 1) if general or "scaling" in parts else fold(links, labels)
    parts["start"] = {"labels": labels, "columns": columns}
    beat_rewirings = isinstance(edges, EdgeSearch) and edges.beat_rewirings
    return Start(labels, columns.max() + 1, "edges", parts, beat_rewirings)


def _explain_features(has_edges: bool, trust: float, clustered: bool, observer: Observer) -> None:
    if not has_edges:
        observer.note("With no edges, each node is linked to its nearest in features.")
    elif not trust:
        observer.note("The edges look random, so the features alone decide.")
    if not clustered:
        observer.note("No community structure: random features would cluster as well.")


def _set_features_aside(parts: dict[str, Part], reason: str, observer: Observer) -> None:
    observer.note(f"The features are set aside: {reason}.")
    del parts["scaling"], parts["descriptors"]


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


def _resolve(search: Search, settings: Settings, nodes: int, dense: bool) -> np.ndarray:
    """Applies --k, --max-k, --resolution and --min-size to a search over this many nodes."""
    _check_room(settings.k or 1, settings.min_size, nodes, dense)

    def exactly(k: int, across_components: bool = True) -> np.ndarray:
        _check_room(k, 1, nodes, dense)
        return search.without_small(search.exactly(k, across_components), settings.min_size)

    if settings.k:
        for asked in range(settings.k, min(2 * settings.k, settings.k + 20, nodes) + 1):
            if (labels := exactly(asked)).max() + 1 == settings.k:
                return labels
        raise InputError(
            f"Found no {settings.k:,} communities of at least {settings.min_size:,} nodes each. "
            "Lower --k or --min-size."
        )
    labels = search.infer()
    if settings.resolution != 1:
        extra = round((labels.max() + 2 - search.fewest) * settings.resolution) - 1
        labels = exactly(int(np.clip(search.fewest + extra, search.fewest, nodes)), False)
    else:
        labels = search.without_small(labels, settings.min_size)
    if labels.max() < 0:
        raise InputError(
            f"No connected component has {settings.min_size:,} nodes. Lower --min-size."
        )
    return exactly(settings.max_k) if settings.max_k and labels.max() >= settings.max_k else labels


def _check_room(k: int, min_size: int, nodes: int, dense: bool) -> None:
    if k * min_size > nodes:
        raise InputError(
            f"{k:,} communities of {min_size:,} or more nodes do not fit in the {nodes:,} nodes "
            "that can be placed. Lower --k or --min-size."
        )
    if dense and k * nodes > _MOST_CELLS:
        raise InputError(f"{k:,} communities of {nodes:,} nodes need too much memory. Lower --k.")
