"""Graphs whose nodes are Python objects: NetworkX's, igraph's, and lists of edges."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.attributes import Columns, NodeColumns
from sbmcd.core.build import EdgeList
from sbmcd.core.ids import canonical
from sbmcd.errors import InputError
from sbmcd.formats.graphs.two_mode import SIDE_ATTRIBUTES, between_columns, between_nodes
from sbmcd.formats.source import Source


@dataclass(frozen=True)
class ObjectGraph:
    nodes: list[Hashable]
    ends: Sequence[tuple[int, int]]
    """Places in `nodes`."""
    edge_values: Callable[[str], Sequence[Any]]
    """An attribute of each edge, or None where it has none."""
    node_values: Callable[[str], Sequence[Any]]
    directed: bool | None = None
    """None for a bare list of edges, which states no direction and no order of the nodes."""
    node_keys: Sequence[str] = ()
    """The attributes that any node has."""

    def edges(self, options: ReadOptions) -> EdgeList:
        """With the attributes of the nodes, among which their names may be."""

        def cells(index: int) -> pa.Array:
            values = self.node_values(self.node_keys[index])
            return pa.array(["" if v is None else str(v) for v in values], pa.string())

        edges = self._bare_edges(options)
        if not self.node_keys:
            return edges
        columns = NodeColumns("graph", edges.ids, Columns(self.node_keys, cells))
        return replace(edges, node_columns=(columns,))

    def _bare_edges(self, options: ReadOptions) -> EdgeList:
        """Weights come from the edges' `weight` attribute, or the one that the options name."""
        if not self.nodes:
            raise InputError("graph: it has no node.")
        directed = bool(self.directed) if options.directed is None else options.directed
        ends, weights = np.array(self.ends, int).reshape(-1, 2), self._weights(options)
        if options.two_mode:
            edges = EdgeList(self._ids(), ends[:, 0], ends[:, 1], weights)
            if self.directed is None:
                return between_columns(edges)
            return between_nodes(Source("graph"), edges, [*map(self.node_values, SIDE_ATTRIBUTES)])
        if directed and self.directed is False:
            back = ends[:, 0] != ends[:, 1]
            ends = np.concatenate([ends, ends[back, ::-1]])
            weights = None if weights is None else np.append(weights, weights[back])
        return EdgeList(self._ids(), ends[:, 0], ends[:, 1], weights, directed)

    def features(self, names: Sequence[str]) -> dict[str, list[Any]]:
        """These attributes of the nodes, as a table with the ids first."""
        columns = {name: self.node_values(name) for name in names}
        for name, values in columns.items():
            if all(value is None for value in values):
                raise InputError(f"features: no node has an attribute '{name}'.")
        cells = {name: [None if v is None else str(v) for v in columns[name]] for name in names}
        return {" ": [str(node) for node in self.nodes], **cells}

    def _weights(self, options: ReadOptions) -> np.ndarray | None:
        weights = () if options.unweighted else self.edge_values(options.weight or "weight")
        if all(weight is None for weight in weights):
            if options.weight:
                raise InputError(
                    f"graph: no edge has an attribute '{options.weight}'. Check weight=."
                )
            return None
        for (source, target), weight in zip(self.ends, weights, strict=True):
            if not (weight is None or (isinstance(weight, Real) and np.isfinite(float(weight)))):
                raise InputError(
                    f"graph: the edge from {self.nodes[source]!r} to {self.nodes[target]!r} weighs "
                    f"{weight!r}, not a finite number. Correct it, or give unweighted=True."
                )
        return np.array([1 if weight is None else weight for weight in weights], float)

    def _ids(self) -> pa.Array:
        ids = pa.array([str(node) for node in self.nodes], pa.string())
        distinct, place = canonical(ids)
        if len(distinct) < len(ids):
            twin = distinct[np.bincount(place).argmax()]
            raise InputError(f"Two nodes are both written '{twin}'. Give each a name of its own.")
        return ids


def as_object_graph(value: Any, options: ReadOptions) -> ObjectGraph | None:
    """None for anything else. Graphs are told by what they can do, so no library is imported."""
    if hasattr(type(value), "is_multigraph"):
        return _from_networkx(value)
    if hasattr(type(value), "get_edgelist"):
        return _from_igraph(value, options.ignore_labels)
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU" and value.ndim == 2:
        value = list(map(tuple, value.tolist()))
    return _from_pairs(value) if isinstance(value, list) and _lists_edges(value) else None


def _from_networkx(graph: Any) -> ObjectGraph:
    place = {node: index for index, node in enumerate(graph)}
    return ObjectGraph(
        list(place),
        [(place[source], place[target]) for source, target in graph.edges()],
        lambda name: [value for _, _, value in graph.edges(data=name)],
        lambda name: [value for _, value in graph.nodes(data=name)],
        graph.is_directed(),
        sorted({key for _, own in graph.nodes(data=True) for key in own if isinstance(key, str)}),
    )


def _from_igraph(graph: Any, by_number: bool) -> ObjectGraph:
    def values(items: Any) -> Callable[[str], Sequence[Any]]:
        return lambda name: items[name] if name in items.attributes() else ()

    names = () if by_number else values(graph.vs)("name")
    nodes = list(names or range(graph.vcount()))
    ends, keys = graph.get_edgelist(), list(graph.vs.attributes())
    return ObjectGraph(nodes, ends, values(graph.es), values(graph.vs), graph.is_directed(), keys)


def _lists_edges(items: list[Any]) -> bool:
    """Tuples of two or three are edges. Lists of numbers are the rows of a matrix."""
    if not items or not all(isinstance(i, tuple | list) and len(i) in (2, 3) for i in items):
        return False
    return isinstance(items[0], tuple) or not all(isinstance(c, Real) for i in items for c in i)


def _from_pairs(edges: list[Sequence[Any]]) -> ObjectGraph:
    """After its ends, an edge may have a weight or a dictionary of attributes."""
    place: dict[Hashable, int] = {}

    def number(node: Any) -> int:
        if node is None or not isinstance(node, Hashable) or node != node:
            raise InputError(f"graph: an edge ends at {node!r}, which is no node. Correct it.")
        return place.setdefault(node, len(place))

    def values(name: str) -> list[Any]:
        extras = (edge[2] if len(edge) > 2 else None for edge in edges)
        return [(e if isinstance(e, Mapping) else {"weight": e}).get(name) for e in extras]

    ends = [(number(edge[0]), number(edge[1])) for edge in edges]
    return ObjectGraph(list(place), ends, values, lambda name: ())
