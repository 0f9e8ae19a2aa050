"""From a caller's Python objects to a Graph, and back to the caller's nodes."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Features, Graph
from sbmcd.core.ids import canonical, positions
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import SideNode, Sides, side_by_side
from sbmcd.errors import InputError
from sbmcd.formats import annotated, matrices, objects
from sbmcd.formats.features import NodeFeatures, read_features
from sbmcd.formats.geometric import geometric_adjacency, is_geometric
from sbmcd.formats.graphs.reader import read_edges
from sbmcd.formats.networks import ObjectGraph, as_object_graph
from sbmcd.formats.nodes import read_node_table
from sbmcd.formats.source import Source
from sbmcd.workflows.load import assemble


@dataclass(frozen=True)
class Given:
    """A graph, with its nodes as the caller knows them."""

    graph: Graph
    nodes: list[Hashable]
    rows: np.ndarray
    """The graph's row for each of `nodes`."""


def load_objects(
    edges: Any,
    features: Any,
    options: ReadOptions,
    observer: Observer = SILENT,
    encoding: dict[str, Any] | None = None,
) -> Given:
    """`load_graph` for anything that `formats.objects` knows. `features=False` leaves out `x`."""
    if isinstance(edges, Graph):
        return _already_read(edges, features, encoding)
    if is_geometric(edges):
        adjacency = geometric_adjacency(edges, options, Source("graph", observer=observer))
        edges, features = adjacency, edges.x if features is None else features
        options = replace(options, weight=None)
    elif objects.is_annotated(edges) and not annotated.graphs_of(edges) and not options.weight:
        edges, features = None, edges if features is None else features
    edges = objects.listed(edges)
    edges = as_object_graph(edges, options) or edges
    parts, options = _feature_parts(features, edges, options)

    def joined(linked: pa.Array | None) -> NodeFeatures:
        sides = listed.sides if listed else None
        return _read_features(parts, edges, linked, options, observer, encoding, sides)

    listed = None if edges is None else _read_edges(edges, options, observer)
    graph = assemble(listed, joined if parts else None, options, observer)
    linked = listed.ids.unique() if listed else None
    if graph.sides and not _has_order(edges):
        return _by_side(graph, edges)
    return _in_callers_order(graph, edges, parts[0] if parts else None, linked, options)


def _feature_parts(
    features: Any, edges: Any, options: ReadOptions
) -> tuple[list[Any], ReadOptions]:
    """Each table or matrix. Beside a graph that has attributes, a list of text names some."""
    if features is None or features is False:
        return [], options
    if getattr(features, "ndim", 2) == 1:
        raise InputError("features: expected rows and columns, not a vector. Reshape it to n x 1.")
    if not isinstance(features, list | tuple) or not features:
        return [features], options
    names = _has_order(edges) and all(isinstance(name, str) for name in features)
    if names and not all(Path(name).suffix and Path(name).is_file() for name in features):
        return [edges.features(features)], replace(options, id_column="1")
    several = all(
        objects.is_path(part) or len(getattr(part, "shape", ())) == 2 for part in features
    )
    return list(features) if several else [features], options


def _has_order(edges: Any) -> bool:
    """Whether this is a graph object, which has its nodes in an order of its own."""
    return isinstance(edges, ObjectGraph) and edges.directed is not None


def _in_callers_order(
    graph: Graph, edges: Any, features: Any, linked: pa.Array, options: ReadOptions
) -> Given:
    """A graph object or a matrix sets the order; else the first table of features; else the ids."""
    rows = np.arange(graph.nodes)
    if _has_order(edges) or objects.is_annotated(edges):
        rows = _leading(linked, graph)
    elif objects.is_annotated(features) and edges is None:
        rows = _leading(pa.array(features.obs_names.astype(str).tolist()), graph)
    elif objects.is_table(features) and (objects.is_table(edges) or not hasattr(edges, "shape")):
        table = objects.as_source(features, "features", options.feature_layout, SILENT)
        rows = _leading(read_node_table(table, options, linked)[2], graph)
    nodes = graph.names.take(rows).to_pylist()
    named = (features, "features", graph.ids) if edges is None else (edges, "graph", linked)
    if isinstance(edges, ObjectGraph):
        places = positions(graph.ids.take(rows), linked)
        nodes = [id if at < 0 else edges.nodes[at] for id, at in zip(nodes, places, strict=True)]
    elif objects.has_integer_ids(*named):
        nodes = [*map(_as_integer, nodes)]
    return Given(graph, nodes, rows)


def _by_side(graph: Graph, edges: Any) -> Given:
    """Two nodes may share an id, so each comes with its side's name. The first side comes first."""
    assert graph.sides
    rows = np.argsort(side_by_side(graph.ids))
    ids = graph.names.take(rows).to_pylist()
    if isinstance(edges, ObjectGraph):
        own = {str(node): node for node in edges.nodes}
        ids = [own.get(id, id) for id in ids]
    elif edges is not None and objects.has_integer_ids(edges, "graph", graph.names):
        ids = [*map(_as_integer, ids)]
    sides = (graph.sides[second] for second in graph.second[rows].tolist())
    return Given(graph, list(map(SideNode, sides, ids, strict=True)), rows)


def _as_integer(id: str) -> int | str:
    return int(id) if re.fullmatch("0|-?[1-9][0-9]*", id) else id


def _leading(ids: pa.Array, graph: Graph) -> np.ndarray:
    """The graph's rows, those of `ids` first."""
    first = positions(ids, graph.ids)
    return np.append(first, np.setdiff1d(np.arange(graph.nodes), first))


def _read_edges(edges: Any, options: ReadOptions, observer: Observer) -> EdgeList:
    if isinstance(edges, ObjectGraph):
        return edges.edges(options)
    return read_edges(objects.as_source(edges, "graph", options.edge_layout, observer), options)


def _read_features(
    parts: list[Any],
    edges: Any,
    linked: pa.Array | None,
    options: ReadOptions,
    observer: Observer,
    encoding: dict[str, Any] | None,
    sides: Sides | None,
) -> NodeFeatures:
    """Beside a graph object or AnnData, a matrix follows the order of its nodes."""
    sources = [objects.as_source(p, "features", options.feature_layout, observer) for p in parts]
    source, ordered = sources[0], _has_order(edges) or objects.is_annotated(edges)
    if not ordered or source.format not in matrices.FORMATS or source.format == "h5ad":
        return read_features(sources, options, linked, encoding, sides=sides)

    found = read_features(sources, options, None, encoding)
    assert linked is not None and isinstance(found.features, Features)
    if len(found.ids) != len(linked):
        raise source.error(f"it has {len(found.ids):,} rows, for {len(linked):,} nodes.")
    if linked != found.ids and (positions(linked, found.ids) >= 0).all():
        raise source.error(
            "row i could be node i or the graph's i-th node, as the nodes are numbered from 0 but "
            "not in order. Give a data frame whose index holds the nodes."
        )
    ids, place = canonical(linked)
    return NodeFeatures(ids, replace(found.features, matrix=found.features.matrix[place.argsort()]))


def _already_read(graph: Graph, features: Any, encoding: dict[str, Any] | None) -> Given:
    if features is not None and features is not False:
        raise InputError("This graph has been read already. Give its features to read_graph.")
    if features is False:
        graph = replace(graph, features=None)
    if encoding and graph.features and graph.features.encoding != encoding:
        raise InputError(
            "These features were encoded by other rules than the model's. "
            "Give predict the files or tables themselves."
        )
    if graph.sides:
        return _by_side(graph, None)
    return Given(graph, graph.ids.to_pylist(), np.arange(graph.nodes))
