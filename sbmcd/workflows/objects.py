"""From a caller's Python objects to a Graph, and back to the caller's nodes."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Features, Graph
from sbmcd.core.ids import canonical, positions
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.formats import matrices, objects
from sbmcd.formats.features import NodeFeatures, read_features
from sbmcd.formats.graphs.reader import read_edges
from sbmcd.formats.nodes import read_node_table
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
    if objects.is_geometric(edges):
        features = edges.x if features is None else features
        edges = objects.geometric_adjacency(edges)
    if features is False:
        features = None

    def joined(linked: pa.Array | None) -> NodeFeatures:
        return _read_features(features, edges, linked, options, observer, encoding)

    listed = None if edges is None else _read_edges(edges, options, observer)
    graph = assemble(listed, None if features is None else joined, options, observer)
    linked = listed.ids.unique() if listed else None
    return _in_callers_order(graph, edges, features, linked, options)


def _in_callers_order(
    graph: Graph, edges: Any, features: Any, linked: pa.Array, options: ReadOptions
) -> Given:
    """A NetworkX graph or a matrix sets the order; else a table of features; else the ids."""
    if objects.is_networkx(edges):
        rows = _leading(linked, graph)
        return Given(graph, [*edges, *graph.ids.take(rows[len(edges) :]).to_pylist()], rows)
    rows = np.arange(graph.nodes)
    has_order = hasattr(edges, "shape") and not objects.is_table(edges)
    if objects.is_table(features) and not has_order:
        table = objects.as_source(features, "features", options.feature_layout, SILENT)
        rows = _leading(read_node_table(table, options, linked)[2], graph)
    nodes = graph.ids.take(rows).to_pylist()
    named = (features, "features", graph.ids) if edges is None else (edges, "graph", linked)
    if objects.has_integer_ids(*named):
        nodes = [int(id) if re.fullmatch("0|-?[1-9][0-9]*", id) else id for id in nodes]
    return Given(graph, nodes, rows)


def _leading(ids: pa.Array, graph: Graph) -> np.ndarray:
    """The graph's rows, those of `ids` first."""
    first = positions(ids, graph.ids)
    return np.append(first, np.setdiff1d(np.arange(graph.nodes), first))


def _read_edges(edges: Any, options: ReadOptions, observer: Observer) -> EdgeList:
    if objects.is_networkx(edges):
        return objects.networkx_edges(edges, options)
    return read_edges(objects.as_source(edges, "graph", options.edge_layout, observer), options)


def _read_features(
    features: Any,
    edges: Any,
    linked: pa.Array | None,
    options: ReadOptions,
    observer: Observer,
    encoding: dict[str, Any] | None,
) -> NodeFeatures:
    """Beside a NetworkX graph, a list names attributes, and a matrix follows the graph's order."""
    if getattr(features, "ndim", 2) == 1:
        raise InputError("features: expected rows and columns, not a vector. Reshape it to n x 1.")
    network = objects.is_networkx(edges)
    if network and isinstance(features, list) and all(isinstance(f, str) for f in features):
        features = objects.networkx_features(edges, features)
        options = replace(options, id_column="1")
    source = objects.as_source(features, "features", options.feature_layout, observer)
    if not network or source.format not in matrices.FORMATS:
        return read_features(source, options, linked, encoding)

    found = read_features(source, options, None, encoding)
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
    return Given(graph, graph.ids.to_pylist(), np.arange(graph.nodes))
