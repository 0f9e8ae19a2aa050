"""The papers' way: a network from random weights, whose width caps k."""

import time
from dataclasses import replace

import numpy as np

from sbmcd.catalog import LOSSES
from sbmcd.config.fit import PAPER_WIDTH
from sbmcd.core.graph import Graph
from sbmcd.errors import InputError
from sbmcd.model.mean_field import probabilities
from sbmcd.neural.inputs import Target
from sbmcd.preprocess.preparation import Preparation, Prepared
from sbmcd.search.partition import verdict_on
from sbmcd.search.sizing import check_room
from sbmcd.stages.labelling import Beliefs, Labelling
from sbmcd.stages.model import Model, Result
from sbmcd.stages.network import Job, TrainedNetwork, plain_inputs
from sbmcd.stages.prototypes import Prototypes
from sbmcd.stages.refinement import Refinement
from sbmcd.workflows.predict import encoding_of

_MOST_CELLS = 500_000_000
"""Nodes x communities."""


def fit_from_scratch(graph: Graph, job: Job, rng: np.random.Generator) -> Result:
    settings, observer, broadcast = job.settings, job.observer, job.world.broadcast
    began = time.perf_counter()
    with observer.stage("Preparing"):
        width = _width(graph, job)
        preparation = broadcast(lambda: Preparation.fit(graph, settings, rng), rng)
        prepared = preparation.apply(graph, np.arange(graph.nodes))
        inputs = plain_inputs(prepared, settings, graph.nodes)
    seconds = {"start": time.perf_counter() - began}

    target = Target(prepared.adjacency, prepared.components, negative=prepared.negative)
    network, training = TrainedNetwork.fit(inputs, target, width, job, rng)
    seconds["train"], began = training.seconds, time.perf_counter()

    with observer.stage("Assigning"):
        outputs, prototypes = network.apply(inputs, replace(job, device="cpu")), None
        if (codes := training.codes) is not None:
            prototypes = broadcast(lambda: _prototypes(prepared, outputs, codes, job, rng), rng)
        logits = prototypes.apply(outputs) if prototypes else outputs
        refinement, memberships = None, probabilities(logits)
        if settings.refine and prepared.negative is None:
            refinement, memberships = broadcast(lambda: Refinement.fit(prepared, logits, 0.0))
        beliefs = Beliefs(prepared, memberships)
        labelling = Labelling.fit(beliefs, settings, rng)
        membership = labelling.apply(beliefs, settings)
        verdict = broadcast(lambda: verdict_on(prepared, membership.labels))
    seconds["assign"] = time.perf_counter() - began

    stages = preparation, labelling, None, network, prototypes, refinement
    model = Model(settings, graph.directed, encoding_of(graph), graph.ids, *stages)
    return Result(membership, model, verdict, training.device, training.losses, seconds)


def _width(graph: Graph, job: Job) -> int:
    settings = job.settings
    if graph.weighted and LOSSES[settings.loss].binary:
        job.observer.note(f"In its published form, {settings.loss} ignores the weights.")
    nodes = graph.nodes if graph.features else int(graph.linked.sum())
    width = settings.k or min(settings.max_k or PAPER_WIDTH, nodes)
    check_room(width, 1, nodes)
    if width * nodes > _MOST_CELLS:
        raise InputError(
            f"{width:,} communities of {nodes:,} nodes need too much memory. Lower --k."
        )
    return width


def _prototypes(
    prepared: Prepared, vectors: np.ndarray, codes: np.ndarray, job: Job, rng: np.random.Generator
) -> Prototypes:
    placed = prepared.described | prepared.graph.linked
    links = prepared.among(placed).links
    prototypes = Prototypes.fit(vectors[placed], codes[placed], links, job.settings, rng)
    used, latent = prototypes.effective_dimensions, job.settings.latent
    job.observer.note(f"The codes use {used} of their {latent} dimensions.")
    return prototypes
