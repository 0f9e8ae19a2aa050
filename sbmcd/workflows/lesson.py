"""What the network trains on: the whole graph, or a miniature of a large one."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.coarsening import is_large
from sbmcd.blockmodel.miniature import Miniature
from sbmcd.compute.products import scaled
from sbmcd.core.model import Model
from sbmcd.neural.network import Inputs
from sbmcd.workflows.view import View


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
