"""The default's five steps: prepare, search, train, refine and label."""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from sbmcd.core.graph import Graph
from sbmcd.model.cores import without_twins
from sbmcd.model.mean_field import probabilities
from sbmcd.preprocess.preparation import Preparation, Prepared
from sbmcd.preprocess.weights import Tempering
from sbmcd.search.partition import Partition, find_partition
from sbmcd.stages.labelling import Beliefs, infers_cover
from sbmcd.stages.model import Model, Result
from sbmcd.stages.network import Job, TrainedNetwork, Training, started_inputs, training_data
from sbmcd.stages.refinement import Refinement
from sbmcd.stages.start import Start, Started
from sbmcd.workflows.answer import fit_answer
from sbmcd.workflows.predict import encoding_of


def fit_from_start(graph: Graph, job: Job, rng: np.random.Generator) -> Result:
    """Of several processes, only the leader searches and weighs evidence: all that is `led`."""
    settings, observer, led, began = job.settings, job.observer, job.team.led, time.perf_counter()

    with observer.stage("Preparing"):
        preparation = led(lambda: Preparation.fit(graph, settings, rng), rng)
        graph = graph if preparation.components else replace(graph, features=None)
        given = preparation.apply(graph, np.arange(graph.nodes))

    with observer.stage("Finding a start"):
        partition = cache(lambda: find_partition(given, settings, rng, observer))
        balance, spread = led(lambda: (partition().balance, partition().weight_spread), rng)
        preparation = replace(preparation, tempering=Tempering.fit(graph.adjacency, spread))
        prepared = preparation.reweighted(given)
        start = led(lambda: _start(prepared, partition(), job))
        started = start.apply(prepared)
    seconds = {"start": time.perf_counter() - began}

    network, training, logits = _train(prepared, start, started, balance, job, rng)
    seconds["train"], began = training.seconds, time.perf_counter()

    with observer.stage("Refining"):
        kept, refinement, memberships = led(
            lambda: _refine(prepared, start, started, logits, partition(), job)
        )

    with observer.stage("Assigning"):
        beliefs = Beliefs(prepared, memberships, start, started.labels)
        labelling, levels, membership, stabilities = led(
            lambda: fit_answer(beliefs, partition(), job, rng)
        )
        verdict = led(lambda: partition().verdict(membership.labels))
    seconds["assign"] = time.perf_counter() - began

    stages = preparation, labelling, start, network if kept else None, None, refinement, levels
    model = Model(settings, graph.directed, encoding_of(graph), graph.ids, *stages)
    return Result(
        membership, model, verdict, training.device, training.losses, seconds, stabilities
    )


def _start(prepared: Prepared, partition: Partition, job: Job) -> Start:
    if infers_cover(prepared, job.settings):
        partition = replace(partition, labels=without_twins(prepared.links, partition.labels))
    return Start.fit(prepared, partition, job.settings.structure == "assortative")


def _train(
    prepared: Prepared,
    start: Start,
    started: Started,
    balance: tuple[float, float],
    job: Job,
    rng: np.random.Generator,
) -> tuple[TrainedNetwork | None, Training, np.ndarray | None]:
    """Also gives the network's logits, from the CPU, where `predict` will repeat them."""
    if not job.settings.uses_network:
        return None, Training(), None
    inputs = started_inputs(prepared, start, started)
    data = training_data(prepared, inputs, balance, job, rng)
    network, training = TrainedNetwork.fit(*data, started.own.shape[1], job, rng)
    return network, training, network.apply(inputs, replace(job, device="cpu"))


def _refine(
    prepared: Prepared,
    start: Start,
    started: Started,
    trained: np.ndarray | None,
    partition: Partition,
    job: Job,
) -> tuple[bool, Refinement | None, np.ndarray]:
    """Whether the trained weights are kept, the refinement, and the soft memberships.

    The first of these answers that holds the evidence is taken: the network's, refined and as it
    is, and then the start's.
    """
    untrained = started.logits + started.own
    # Mean-field inference hears only the positive ties, and would undo what the negative say.
    may_refine = job.settings.refine and prepared.negative is None
    for logits in [untrained] if trained is None else [trained, untrained]:
        for refines in [True, False] if may_refine else [False]:
            refinement, memberships = None, probabilities(logits)
            if refines:
                refinement, memberships = Refinement.fit(prepared, logits, partition.feature_share)
            labels = Beliefs(prepared, memberships, start, started.labels).labels
            if partition.holds(labels, trained=logits is trained):
                return logits is trained, refinement, memberships
        if logits is trained:
            job.observer.note("Training lost evidence, so its weights were not kept.")
    return False, None, memberships
