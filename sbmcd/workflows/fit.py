"""From a graph to a model and its communities."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from sbmcd.catalog import LOSSES
from sbmcd.compute.threads import on_machine
from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Graph
from sbmcd.core.guide import UNGUIDED, Guide
from sbmcd.core.membership import Membership
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.metrics.agreement import nmi
from sbmcd.metrics.succession import successors
from sbmcd.neural.inputs import Validation
from sbmcd.neural.world import ALONE, World
from sbmcd.stages.model import Result
from sbmcd.stages.network import Job
from sbmcd.workflows.default import fit_from_start
from sbmcd.workflows.published import fit_from_scratch


def check(graph: Graph, settings: Settings, machine: Machine, world: World = ALONE) -> None:
    """Refuses what cannot be trained, before any time is spent."""
    if len(set(world.each((settings, machine.device)))) > 1:
        raise InputError("The processes have different settings. Give all the same flags.")
    if settings.node_inputs != "auto" and graph.features is not None:
        raise InputError("--node-inputs stands in for missing features. Give it or --features.")
    if graph.negative_edges and not (settings.has_start or LOSSES[settings.loss].block_model):
        raise InputError(
            f"{settings.loss} cannot use negative weights, and the graph has "
            f"{graph.negative_edges:,}. Choose a block model's loss, or remove those edges."
        )
    if settings.uses_network or machine.device not in ("auto", "cpu"):
        from sbmcd.neural.device import resolve_device
        from sbmcd.neural.objective import resolve_loss

        resolve_device(machine.device, 0, world)
        resolve_loss(settings.loss)


def blind_spots(graph: Graph, settings: Settings) -> list[str]:
    """The parts of a fit that cannot use the graph's negative ties."""
    parts = {
        f"The {settings.loss} loss": settings.uses_network
        and not LOSSES[settings.loss].block_model,
        "The search for further memberships": settings.overlap and settings.has_start,
    }
    blind = [part for part, applies in parts.items() if applies and graph.negative_edges]
    return [f"{part} cannot use negative ties. The search for communities does." for part in blind]


def fit(
    graph: Graph,
    settings: Settings,
    machine: Machine,
    observer: Observer = SILENT,
    validation: Validation | None = None,
    world: World = ALONE,
    guide: Guide = UNGUIDED,
) -> Result:
    check(graph, settings, machine, world)
    job = Job(settings, machine.device, world, observer, validation, guide)
    recipe = fit_from_start if settings.has_start else fit_from_scratch
    if not graph.edges:
        observer.note("With no edges, each node is linked to its nearest in features.")
    for note in blind_spots(graph, settings):
        observer.note(note)
    with on_machine(machine, world):
        seeds = range(settings.seed, settings.seed + settings.trials)
        result = _most_typical([recipe(graph, job, np.random.default_rng(seed)) for seed in seeds])
    if guide.earlier:
        result = _numbered_like(guide.earlier.communities, result, observer)
    found = result.membership
    model = replace(result.model, sides=graph.sides, groups=found.groups, answer=found.labels)
    return replace(result, model=model, guide=guide)


def _most_typical(results: list[Result]) -> Result:
    """The trial that agrees best with the others."""
    if len(results) == 1:
        return results[0]
    labels = [result.membership.labels for result in results]
    alike = np.zeros((len(results), len(results)))
    for a, b in combinations(range(len(results)), 2):
        alike[a, b] = alike[b, a] = nmi(labels[a], labels[b])
    typical = results[alike.sum(axis=1).argmax()]
    seconds = {stage: sum(each.seconds[stage] for each in results) for stage in typical.seconds}
    return replace(typical, seconds=seconds, agreement=alike.sum() / (alike.size - len(alike)))


def _numbered_like(earlier: Membership, result: Result, observer: Observer) -> Result:
    order = successors(earlier.matrix, result.membership.matrix)
    kept = np.count_nonzero(order[: len(earlier.sizes)] >= 0)
    observer.note(
        f"Communities that keep an earlier number: {kept:,}; "
        f"with a new one: {np.count_nonzero(order >= 0) - kept:,}."
    )
    return result.reordered(order)
