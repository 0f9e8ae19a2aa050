"""A graph as a model sees it. Fitting and predicting both look through this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.columns import spread
from sbmcd.blockmodel.refinement import Witnesses
from sbmcd.blockmodel.weights import Tempering
from sbmcd.catalog import LOSSES
from sbmcd.compute.products import single
from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.ids import positions
from sbmcd.core.membership import one_hot
from sbmcd.core.model import Model, Part
from sbmcd.features.borrowing import Borrowing
from sbmcd.features.embedding import Descriptors, Smoothing
from sbmcd.features.neighbours import neighbour_graph
from sbmcd.features.node_inputs import node_inputs
from sbmcd.features.scaling import Scaling
from sbmcd.neural.network import Inputs


@dataclass(frozen=True)
class View:
    inputs: Inputs
    witnesses: Witnesses
    known: np.ndarray
    """Each node's place among the model's nodes, or -1."""
    placed: np.ndarray
    """Whether anything speaks for the node."""
    start: np.ndarray | None = None
    """Where the edges lead: each node's community in the start, or its neighbours' if new."""


def as_part(stage: Any) -> Part:
    """A fitted stage's fields, which its class takes back as keywords."""
    return {name: np.array(value, order="C") for name, value in vars(stage).items()}


def undirected(adjacency: sparse.csr_array, directed: bool) -> sparse.csr_array:
    return (adjacency + adjacency.T).tocsr() if directed else adjacency


def working_graph(
    graph: Graph, parts: dict[str, Any], descriptors: np.ndarray | None
) -> sparse.csr_array:
    """The edges with their weights tempered, or the features' neighbours if there is no edge."""
    if not graph.edges and descriptors is not None:
        return neighbour_graph(descriptors * Descriptors(**parts["descriptors"]).spreads)
    adjacency = Tempering(**parts.get("weights", {})).apply(graph.adjacency)
    return undirected(adjacency, True) / 2 if "direction" in parts else adjacency


def view_of(graph: Graph, model: Model) -> View:
    """Only the network's wide inputs are a member's share. All else has a row for every node."""
    known = np.arange(graph.nodes) if graph.ids is model.ids else positions(graph.ids, model.ids)
    rows = _rows_of(graph, model, known)
    adjacency = working_graph(graph, model.parts, rows.descriptors)
    return (_started if model.settings.has_start else _plain)(graph, model, known, rows, adjacency)


@dataclass(frozen=True)
class _Rows:
    """What the features, or the inputs in their place, say of each node."""

    values: Matrix | None
    descriptors: np.ndarray | None
    described: np.ndarray


def _rows_of(graph: Graph, model: Model, known: np.ndarray) -> _Rows:
    parts: dict[str, Any] = model.parts
    everyone, team = np.ones(graph.nodes, bool), graph.team
    if "node_inputs" in parts:
        values = node_inputs(graph, model.settings.node_inputs, parts["node_inputs"], known)
        return _Rows(team.own(values), None, ~everyone)
    if graph.features is None or model.encoding is None:
        return _Rows(None, None, ~everyone)
    if "scaling" not in parts:
        return _Rows(graph.features.matrix, None, everyone)
    values = Scaling(**parts["scaling"]).apply(graph.features.matrix)
    descriptors = team.stacked(Descriptors(**parts["descriptors"]).apply(values))
    described = team.stacked(np.diff(values.indptr)) > 0 if parts["scaling"]["is_bag"] else everyone
    return _Rows(values, descriptors, described)


def _plain(
    graph: Graph, model: Model, known: np.ndarray, rows: _Rows, adjacency: sparse.csr_array
) -> View:
    """Without a start, features go in as they are, and the identity stands in for none."""
    if graph.edges and not LOSSES[model.settings.loss].binary:
        adjacency = graph.adjacency / graph.adjacency.data.mean()
    values, features = rows.values, None
    if values is None:
        values = one_hot(graph.team.own(known), len(model.ids))
    elif graph.features is not None and model.encoding is not None:
        values = graph.features.matrix
        if model.settings.variational:  # Tames large values, and keeps 0 and 1.
            values = features = np.arcsinh(values.astype(np.float32)) / np.arcsinh(1)
    inputs = Inputs(values, adjacency.T.tocsr(), features=features, team=graph.team)
    witnesses = Witnesses(single(adjacency), graph.directed, np.empty((graph.nodes, 0), np.float32))
    return View(inputs, witnesses, known, rows.described | graph.linked)


def _started(
    graph: Graph, model: Model, known: np.ndarray, rows: _Rows, adjacency: sparse.csr_array
) -> View:
    parts: dict[str, Any] = model.parts
    adjacency, team = single(adjacency), graph.team
    links = undirected(adjacency, graph.directed)
    damping = np.maximum(links.sum(axis=1), 1).astype(np.float32)[:, None] ** -0.5
    borrowing = Borrowing(graph, model.settings.structure)
    values, described = rows.values, rows.described & ~borrowing.absent
    descriptors = np.empty((graph.nodes, 0), np.float32)
    if rows.descriptors is not None:
        descriptors = borrowing.apply(rows.descriptors)
        values = borrowing.apply(values, team) if isinstance(values, np.ndarray) else values

    if "smoothing" in parts:
        points = Smoothing(**parts["smoothing"]).apply(descriptors, links)
        weights = float(parts["balance"]["trust"]) * damping
        witnesses = Witnesses(adjacency, graph.directed, descriptors, weights)
        placed = (described | graph.linked) & ~borrowing.unreached
        return View(Inputs(values, links, points, team=team), witnesses, known, placed)

    start = spread(links, np.append(parts["start"]["labels"], -1)[known])
    columns = parts["start"]["columns"]
    members = one_hot(np.append(columns, -1)[start], columns.max() + 1).astype(np.float32)
    witnesses = Witnesses(adjacency, graph.directed, descriptors)
    basis = witnesses.heard(members.toarray())
    basis *= damping
    inputs = Inputs(team.own(members) if values is None else values, links, basis, team=team)
    return View(inputs, witnesses, known, described | (start >= 0), start)
