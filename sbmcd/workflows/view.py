"""A graph as a model sees it. Fitting and predicting both look through this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.columns import spread
from sbmcd.blockmodel.points import cluster_logits
from sbmcd.blockmodel.quotient import quotient
from sbmcd.blockmodel.refinement import Witnesses, log_rates
from sbmcd.blockmodel.weights import Tempering
from sbmcd.catalog import LOSSES
from sbmcd.compute.products import single
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.membership import one_hot
from sbmcd.core.model import Model, Part
from sbmcd.features.borrowing import Borrowing
from sbmcd.features.embedding import POINT_AXES, Descriptors, Smoothing
from sbmcd.features.neighbours import neighbour_graph
from sbmcd.features.node_inputs import node_inputs
from sbmcd.features.scaling import Scaling
from sbmcd.neural.network import Inputs

_LEADING_FEATURES = 12.0
"""Where the features lead, the weight of their likelihood per node against the edges' per edge."""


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
    parts: dict[str, Any] = model.parts
    team = graph.team
    known = np.arange(graph.nodes) if graph.ids is model.ids else positions(graph.ids, model.ids)
    nothing = np.empty((graph.nodes, 0), np.float32)
    values, descriptors, described = None, None, np.zeros(graph.nodes, bool)
    if graph.features is not None and model.encoding is not None:
        values = graph.features.matrix
        described = ~described
        if "scaling" in parts:
            values = Scaling(**parts["scaling"]).apply(values)
            descriptors = team.stacked(Descriptors(**parts["descriptors"]).apply(values))
            if parts["scaling"]["is_bag"]:
                described = team.stacked(np.diff(values.indptr)) > 0
    if "node_inputs" in parts:
        values = team.own(
            node_inputs(graph, model.settings.node_inputs, parts["node_inputs"], known)
        )
    adjacency = working_graph(graph, parts, descriptors)

    if not model.settings.has_start:
        if graph.edges and not LOSSES[model.settings.loss].binary:
            adjacency = graph.adjacency / graph.adjacency.data.mean()
        witnesses = Witnesses(adjacency.astype(np.float32), graph.directed, nothing)
        features = None
        if values is None:
            values, described = (
                one_hot(team.own(known), len(model.ids)),
                np.zeros(graph.nodes, bool),
            )
        elif graph.features is not None and model.encoding is not None:
            values = graph.features.matrix
            if model.settings.variational:  # Tames large values, and keeps 0 and 1.
                values = features = np.arcsinh(values.astype(np.float32)) / np.arcsinh(1)
        inputs = Inputs(values, adjacency.T.tocsr(), features=features, team=team)
        return View(inputs, witnesses, known, described | graph.linked)

    adjacency = single(adjacency)
    links = undirected(adjacency, graph.directed)
    borrowing = Borrowing(graph, model.settings.structure)
    if descriptors is not None:
        descriptors, described = borrowing.apply(descriptors), described & ~borrowing.absent
        values = borrowing.apply(values, team) if isinstance(values, np.ndarray) else values
    damping = np.maximum(links.sum(axis=1), 1).astype(np.float32)[:, None] ** -0.5
    if "smoothing" in parts:
        assert descriptors is not None
        points = Smoothing(**parts["smoothing"]).apply(descriptors, links)
        weights = float(parts["balance"]["trust"]) * damping
        witnesses = Witnesses(adjacency, graph.directed, descriptors, weights)
        placed = (described | graph.linked) & ~borrowing.unreached
        return View(Inputs(values, links, points, team=team), witnesses, known, placed)

    start = spread(links, np.append(parts["start"]["labels"], -1)[known])
    columns = parts["start"]["columns"]
    members = one_hot(np.append(columns, -1)[start], columns.max() + 1).astype(np.float32)
    witnesses = Witnesses(
        adjacency, graph.directed, nothing if descriptors is None else descriptors
    )
    basis = witnesses.heard(members.toarray())
    basis *= damping
    inputs = Inputs(team.own(members) if values is None else values, links, basis, team=team)
    return View(inputs, witnesses, known, described | (start >= 0), start)


def start_logits(view: View, model: Model, labels: np.ndarray) -> Part:
    """The fixed arrays with which an untrained network repeats the start."""
    basis = view.inputs.basis
    assert basis is not None
    if "start" in model.parts:
        columns = model.parts["start"]["columns"]
        arcs = quotient(view.witnesses.adjacency, np.append(columns, -1)[labels]).toarray()
        centres, offsets, trust = log_rates(arcs, view.witnesses.directed), np.zeros(len(arcs)), 1.0
        # The edges' loss is per edge and the features' per node, where they count half.
        weight = len(basis) / max(view.inputs.links.sum(), len(basis))
    else:
        centres, offsets = cluster_logits(basis, labels)
        trust, weight = float(model.parts["balance"]["trust"]), _LEADING_FEATURES
    values = view.inputs.values
    total = view.inputs.team.sum(np.ones(values.shape[0], np.float32) @ values)
    return {
        "centres": centres,
        "offsets": offsets,
        "mean": total / len(basis),
        "trust": np.array(trust),
        "feature_weight": np.array(weight),
        "is_redundant": np.array("start" not in model.parts and basis.shape[1] >= POINT_AXES),
    }
