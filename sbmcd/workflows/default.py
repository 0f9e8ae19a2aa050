"""The default's five steps: prepare, search, train, refine and label."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from sbmcd.core.graph import Graph
from sbmcd.model.mean_field import probabilities
from sbmcd.preprocess.preparation import Preparation, Prepared
from sbmcd.preprocess.weights import Tempering
from sbmcd.search.partition import Partition
from sbmcd.stages.labelling import Beliefs
from sbmcd.stages.model import Model, Result
from sbmcd.stages.network import Job, TrainedNetwork, Training, started_inputs, training_data
from sbmcd.stages.refinement import Refinement
from sbmcd.stages.start import Start, StartLogits
from sbmcd.workflows.answer import fit_answer
from sbmcd.workflows.guided import guided_partition
from sbmcd.workflows.predict import encoding_of


def fit_from_start(graph: Graph, job: Job, rng: np.random.Generator) -> Result:
    """Of several processes, only the root searches and weighs evidence."""
    settings, observer, broadcast = job.settings, job.observer, job.world.broadcast
    began = time.perf_counter()

    with observer.stage("Preparing"):
        preparation = broadcast(lambda: Preparation.fit(graph, settings, rng), rng)
        graph = graph if preparation.components else replace(graph, features=None)
        given = preparation.apply(graph, np.arange(graph.nodes))

    with observer.stage("Finding a start"):
        partition = cache(lambda: guided_partition(given, job, rng))
        balance, spread = broadcast(lambda: (partition().balance, partition().weight_spread), rng)
        preparation = replace(preparation, tempering=Tempering.fit(graph.adjacency, spread))
        prepared = preparation.reweighted(given)
        start = broadcast(lambda: _start(prepared, partition(), job))
        started = start.apply(prepared)
    seconds = {"start": time.perf_counter() - began}

    network, training, logits = _train(prepared, start, started, balance, job, rng)
    seconds["train"], began = training.seconds, time.perf_counter()

    with observer.stage("Refining"):
        refine = partial(_refine, prepared, start, started, logits, partition, job)
        kept, refinement, memberships = broadcast(refine)
    del logits, refine

    with observer.stage("Assigning"):
        beliefs = Beliefs(prepared, memberships, start, started.labels)
        answer = broadcast(lambda: fit_answer(beliefs, partition(), job, rng))
    seconds["assign"] = time.perf_counter() - began

    stages = preparation, answer.labelling, start, network if kept else None, None, refinement
    model = Model(settings, graph.directed, encoding_of(graph), graph.ids, *stages, answer.levels)
    run = answer.verdict, training.device, training.losses, seconds
    return Result(answer.membership, model, *run, answer.stabilities, answer.contradicted)


def _start(prepared: Prepared, partition: Partition, job: Job) -> Start:
    start = Start.fit(prepared, partition, job.settings.structure == "assortative")
    known = job.guide.known
    return replace(start, held=np.flatnonzero(known.groups >= 0)) if known else start


def _train(
    prepared: Prepared,
    start: Start,
    started: StartLogits,
    balance: tuple[float, float],
    job: Job,
    rng: np.random.Generator,
) -> tuple[TrainedNetwork | None, Training, np.ndarray | None]:
    """Also gives the network's logits, from the CPU, where `predict` will repeat them."""
    if not job.settings.uses_network:
        return None, Training(), None
    inputs = started_inputs(prepared, start, started)
    data = training_data(prepared, inputs, started, balance, job, rng)
    network, training = TrainedNetwork.fit(*data, started.own.shape[1], job, rng)
    return network, training, network.apply(inputs, replace(job, device="cpu"))


def _refine(
    prepared: Prepared,
    start: Start,
    started: StartLogits,
    trained: np.ndarray | None,
    search: Callable[[], Partition],
    job: Job,
) -> tuple[bool, Refinement | None, np.ndarray]:
    """Whether the trained weights are kept, the refinement, and the soft memberships.

    The first of these answers that holds the evidence is taken: the network's, refined and as it
    is, and then the start's.
    """
    partition = search()
    # Mean-field inference hears only the positive ties, and would undo what the negative say.
    may_refine = job.settings.refine and prepared.negative is None
    for is_trained in [False] if trained is None else [True, False]:
        logits = started.holding(trained if is_trained and trained is not None else started.whole())
        for refines in [True, False] if may_refine else [False]:
            if refines:
                share = partition.feature_share
                refinement, memberships = Refinement.fit(prepared, logits, share, started.held)
            else:
                refinement, memberships = None, probabilities(logits)
            labels = Beliefs(prepared, memberships, start, started.labels).labels
            if partition.holds(labels, is_trained):
                return is_trained, refinement, memberships
        if is_trained:
            job.observer.note("Training lost evidence, so its weights were not kept.")
    return False, None, memberships
