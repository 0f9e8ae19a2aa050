"""From a graph to a model and its communities: start, training, refinement."""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import combinations

import numpy as np

from sbmcd.blockmodel.cores import Cores
from sbmcd.blockmodel.prototypes import Prototypes, effective_dimensions
from sbmcd.blockmodel.safeguards import has_collapsed, pins
from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Graph
from sbmcd.core.model import Model, Part, Result
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.features.node_inputs import fit_node_inputs
from sbmcd.metrics.agreement import nmi
from sbmcd.neural.device import resolve_device, within_memory
from sbmcd.neural.network import Network
from sbmcd.neural.objective import resolve_loss
from sbmcd.neural.training import History
from sbmcd.workflows import predict
from sbmcd.workflows.lesson import lesson_of, start_logits
from sbmcd.workflows.start import find_start, infers_cover, no_start
from sbmcd.workflows.view import View, as_part, undirected, view_of


def check(graph: Graph, settings: Settings, machine: Machine) -> None:
    """Refuses what cannot be trained, before any time is spent."""
    if len(set(graph.team.each((settings, machine.device)))) > 1:
        raise InputError("The processes have different settings. Give all the same flags.")
    resolve_device(machine.device, 0, graph.team)
    resolve_loss(settings.loss)
    if settings.node_inputs != "auto" and graph.features is not None:
        raise InputError("--node-inputs stands in for missing features. Give it or --features.")


def fit(
    graph: Graph,
    settings: Settings,
    machine: Machine,
    observer: Observer = SILENT,
    validation: np.ndarray | None = None,
    validation_cost: Callable[[np.ndarray], float] | None = None,
) -> Result:
    """With several trials, the result is the one that agrees best with the others.

    `validation` marks nodes that only decide when to stop: by their loss, or by the
    `validation_cost` of their likeliest communities.
    """
    check(graph, settings, machine)
    with predict.on_machine(machine, graph.team):
        results = [
            _fit_once(graph, settings, machine, seed, observer, validation, validation_cost)
            for seed in range(settings.seed, settings.seed + settings.trials)
        ]
    if len(results) == 1:
        return results[0]
    labels = [result.membership.labels for result in results]
    alike = np.zeros((len(results), len(results)))
    for a, b in combinations(range(len(results)), 2):
        alike[a, b] = alike[b, a] = nmi(labels[a], labels[b])
    typical = results[alike.sum(axis=1).argmax()]
    seconds = {stage: sum(each.seconds[stage] for each in results) for stage in typical.seconds}
    return replace(typical, seconds=seconds, agreement=alike.sum() / (alike.size - len(alike)))


def _fit_once(
    graph: Graph,
    settings: Settings,
    machine: Machine,
    seed: int,
    observer: Observer,
    validation: np.ndarray | None,
    validation_cost: Callable[[np.ndarray], float] | None,
) -> Result:
    rng, began = np.random.default_rng(seed), time.perf_counter()
    with observer.stage("Finding a start"):
        start = (find_start if settings.has_start else no_start)(graph, settings, rng, observer)
        if settings.node_inputs != "auto":
            start.parts["node_inputs"] = graph.team.led(
                lambda: fit_node_inputs(graph, settings.node_inputs, rng), rng
            )
        uses_features = "scaling" in start.parts or not settings.has_start
        encoding = graph.features.encoding if graph.features and uses_features else None
        model = Model(settings, graph.directed, encoding, graph.ids, start.parts)
        view = view_of(graph, model)
        prior = start_logits(view, model, start.labels) if settings.has_start else None
    seconds = {"start": time.perf_counter() - began}

    lesson = lesson_of(view, model, start.labels, rng)

    def train(device: str) -> tuple[Network, Part, History]:
        network = Network(lesson.inputs, start.width, prior, settings, device, deepcopy(rng))
        untrained, data = network.weights, (lesson.arcs, lesson.descriptors)
        return network, untrained, network.train(*data, observer, validation, validation_cost)

    network, untrained, history = within_memory(train, machine.device, graph.team, observer)
    seconds["train"], began = history.seconds, time.perf_counter()

    with observer.stage("Assigning"):
        if settings.variational:
            model = _with_prototypes(model, view, network, observer)
            start = replace(start, width=len(model.parts["prototypes"]["directions"]))
        unrefined = model
        for weights in (network.weights, untrained):
            model, memberships = _refined(unrefined, view, weights, start.width, observer)
            labels = predict.hard_labels(model, view, memberships)
            if not (collapsed := has_collapsed(labels, start.labels)):
                break
            if weights is not untrained and history.losses:
                observer.note("Training merged most communities, so its weights were not kept.")
        pinned = start.labels if collapsed else pins(labels, start.labels, memberships, settings)
        model = _with_output(model, pinned=pinned) if (pinned >= 0).any() else model
        found = predict.assignment(model, graph, view, memberships)
        if infers_cover(graph, settings) and found.k > 1:
            most = min(found.k, (settings.max_k or 2 * found.k) - found.k)
            cores = Cores.find(view.inputs.links, found.matrix, most, settings.min_size, rng)
            model = replace(model, parts=model.parts | {"cores": as_part(cores)})
            found = predict.assignment(model, graph, view, memberships)
        order = np.argsort(-found.sizes, kind="stable")[: found.k]
        model, membership = _with_output(model, order=order), found.reordered(order)
    seconds["assign"] = time.perf_counter() - began
    device = network.device.type
    return Result(
        membership, model, start.source, device, history.losses, seconds, start.beat_rewirings
    )


def _with_prototypes(model: Model, view: View, network: Network, observer: Observer) -> Model:
    """A variational model with the communities that its codes show."""
    used = effective_dimensions(network.codes()[view.placed])
    observer.note(f"The codes use {used} of their {model.settings.latent} dimensions.")
    links = undirected(view.inputs.links, model.directed)[view.placed][:, view.placed]
    vectors = network.logits()[view.placed]
    prototypes = view.inputs.team.led(
        lambda: Prototypes.fit(vectors, links, model.settings, network.rng)
    )
    stages = {"prototypes": as_part(prototypes), "codes": {"effective": np.array(used)}}
    return replace(model, parts=model.parts | stages)


def _refined(
    model: Model, view: View, weights: Part, width: int, observer: Observer
) -> tuple[Model, np.ndarray]:
    """The model with this network and a block model to match, and its soft memberships."""
    stages = {"network": weights, "output": {"width": np.array(width)}}
    model = replace(model, parts=model.parts | stages)
    return predict.soft_memberships(model, view, predict.network_logits(model, view), observer)


def _with_output(model: Model, **arrays: np.ndarray) -> Model:
    return replace(model, parts=model.parts | {"output": model.parts["output"] | arrays})
