"""Where the network begins, and what it trains on: the graph, or a miniature of a large one."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.coarsening import is_large
from sbmcd.blockmodel.miniature import Miniature
from sbmcd.blockmodel.points import cluster_logits
from sbmcd.blockmodel.quotient import quotient
from sbmcd.blockmodel.refinement import log_rates
from sbmcd.compute.products import scaled
from sbmcd.core.model import Model, Part
from sbmcd.features.embedding import POINT_AXES
from sbmcd.neural.network import Inputs
from sbmcd.workflows.view import View

_LEADING_FEATURES = 12.0
"""Where the features lead, the weight of their likelihood per node against the edges' per edge."""


@dataclass(frozen=True)
class Lesson:
    inputs: Inputs
    arcs: sparse.csr_array
    """What the edge loss explains."""
    descriptors: np.ndarray


def lesson_of(
    view: View,
    model: Model,
    start: np.ndarray,
    rng: np.random.Generator,
) -> Lesson:
    """After a start, each arc is divided by the roots of its ends' degrees, lest hubs decide."""
    inputs, arcs, descriptors = view.inputs, view.witnesses.adjacency, view.witnesses.descriptors
    if inputs.basis is None:
        return Lesson(inputs, arcs, descriptors)
    damping = np.maximum(inputs.links.sum(axis=1), 1e-9) ** -0.5
    if is_large(inputs.links):
        if "start" in model.parts:
            start = np.append(model.parts["start"]["columns"], -1)[start]
        team = inputs.team
        small = team.led(partial(Miniature.of, inputs.links, start, inputs.basis, rng), rng)
        if (among := small.arcs(arcs)).nnz:
            nodes, arcs = small.nodes, among
            values = team.chosen(inputs.values, nodes, len(start))
            inputs = Inputs(values, small.arcs(inputs.links), inputs.basis[nodes], team=team)
            descriptors, damping = descriptors[nodes], damping[nodes]
    damped = scaled(arcs, damping, damping)
    return Lesson(inputs, damped / damped.data.mean(), descriptors)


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
