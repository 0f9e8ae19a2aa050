"""From a model and a graph to communities."""

from dataclasses import replace
from typing import Any

import numpy as np

from sbmcd.compute.threads import on_machine
from sbmcd.config.fit import Machine
from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.model.mean_field import probabilities
from sbmcd.neural.world import ALONE, World
from sbmcd.preprocess.preparation import Prepared
from sbmcd.stages.labelling import Beliefs
from sbmcd.stages.model import Model
from sbmcd.stages.network import Job, plain_inputs, started_inputs


def predict(
    model: Model, graph: Graph, machine: Machine, observer: Observer = SILENT, world: World = ALONE
) -> Assignment:
    """On the training graph this repeats the fit's answer, unless it is asked to use a GPU."""
    job = Job(model.settings, machine.device, world)
    with on_machine(machine, world), observer.stage("Assigning"):
        prepared, started = prepare(model, graph), None
        if model.start:
            started = model.start.apply(prepared)
            if started.labels.max() < 0:
                raise _strangers(model, graph)
            if model.network:
                logits = model.network.apply(started_inputs(prepared, model.start, started), job)
            else:
                logits = started.whole()
        else:
            if graph.negative_edges:
                observer.note("A model without a start predicts from the positive ties alone.")
            logits = plain_outputs(model, prepared, job)
            logits = model.prototypes.apply(logits) if model.prototypes else logits
        logits, held = (started.holding(logits), started.held) if started else (logits, None)
        refinement = model.refinement
        memberships = (
            refinement.apply(prepared, logits, held) if refinement else probabilities(logits)
        )
        beliefs = Beliefs(prepared, memberships, model.start, started.labels if started else None)
        found = model.labelling.apply(beliefs, settings := model.settings)
        found = model.levels.apply(prepared, found, settings.hierarchy) if model.levels else found
        return replace(found, groups=model.groups)


def encoding_of(graph: Graph) -> dict[str, Any] | None:
    return graph.features.encoding if graph.features else None


def prepare(model: Model, graph: Graph) -> Prepared:
    """Refuses a graph of another kind than the model's."""
    if graph.directed != model.directed:
        kind = "directed" if model.directed else "undirected"
        raise InputError(f"The model is for {kind} graphs, and this graph is not one.")
    if bool(graph.sides) != bool(model.sides):
        kind = "two-mode" if model.sides else "one-mode"
        raise InputError(f"The model is for {kind} graphs, and this graph is not one.")
    if model.sides and graph.sides == model.sides[::-1]:
        raise InputError(
            f"The model has its sides the other way round. Give --source {model.sides[0]} "
            f"--target {model.sides[1]}."
        )
    if graph.negative_edges and model.start and model.start.aversion is None:
        raise InputError(
            "The model was fitted without negative weights, and this graph has "
            f"{graph.negative_edges:,}. Fit it anew, or remove those edges."
        )
    if model.encoding is None:
        graph = replace(graph, features=None)
    elif graph.features is None:
        raise InputError("The model needs features. Give --features, with the fit's columns.")
    return model.preparation.apply(graph, positions(graph.ids, model.ids))


def plain_outputs(model: Model, prepared: Prepared, job: Job) -> np.ndarray:
    """Of the network of a model without a start."""
    assert model.network
    if not (prepared.described | prepared.graph.linked).any():
        raise _strangers(model, prepared.graph)
    return model.network.apply(plain_inputs(prepared, model.settings, len(model.ids)), job)


def _strangers(model: Model, graph: Graph) -> InputError:
    return InputError(
        "The model knows none of these nodes and uses no features, so it cannot place "
        f"them. It has ids such as '{plain(model.ids)[0]}'; this graph has '{graph.names[0]}'."
    )
