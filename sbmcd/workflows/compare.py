"""Losses x encoders x trials on one graph. The truth only scores: it never reaches a fit."""

import hashlib
import inspect
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

import numpy as np
from scipy import sparse

from sbmcd import __version__
from sbmcd.catalog import LOSSES
from sbmcd.config.compare import Comparison
from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, one_hot
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.formats.sides import spelt_like
from sbmcd.formats.trials import Trial
from sbmcd.neural.inputs import Validation
from sbmcd.neural.objective import resolve_loss
from sbmcd.workflows.evaluate import against_graph, against_truth
from sbmcd.workflows.fit import blind_spots, check, fit
from sbmcd.workflows.inductive import Split, cut
from sbmcd.workflows.predict import predict

_LABEL_FREE = ("modularity", "conductance", "description_length_saving")
_COUNTS = ("k_found", "k_true", "nodes_scored")


def compare(
    graph: Graph,
    truth: Membership | None,
    comparison: Comparison,
    machine: Machine,
    finished: Mapping[str, Trial],
    observer: Observer = SILENT,
) -> Iterator[Trial]:
    """Each trial as it ends. One whose key is in `finished` is taken from there."""
    if not graph.edges:
        raise InputError("The graph has no edge, so there is no loss to compare.")
    for settings in comparison.rows:
        check(graph, settings, machine)
    for note in dict.fromkeys(n for row in comparison.rows for n in blind_spots(graph, row)):
        observer.note(note)
    if truth is not None:  # Ids that do not match are refused now, and not after the first fit.
        truth = replace(truth, ids=spelt_like(truth, graph.ids, graph.sides, observer))
        truth = replace(truth, sides=graph.sides or ())
        one_group = Membership(graph.ids, one_hot(np.zeros(graph.nodes, int)), sides=truth.sides)
        against_truth(one_group, truth, observer=observer)

    data, runs = _digest(graph, truth, comparison), comparison.runs
    with observer.stage("Comparing", len(runs)) as advance:
        for settings in runs:
            key = _key(data, settings)
            yield finished.get(key) or _run(key, graph, truth, settings, comparison, machine)
            advance()


def tabulate(trials: list[Trial]) -> list[dict[str, Any]]:
    """A row for each loss and encoder: means and sample deviations, and the median epoch's time."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.loss, trial.encoder].append(trial)
    rows = []
    for (loss, encoder), group in groups.items():
        row: dict[str, Any] = {"loss": loss, "encoder": encoder, "trials": len(group)}
        for name in group[0].scores:
            values = [trial.scores[name] for trial in group]
            row |= {name: mean(values), f"{name}_sd": stdev(values) if values[1:] else None}
        paces = [trial.seconds / trial.epochs for trial in group if trial.epochs]
        row["epochs"] = mean(trial.epochs for trial in group)
        rows.append(row | {"seconds_per_epoch": median(paces) if paces else None})
    return rows


def _run(
    key: str,
    graph: Graph,
    truth: Membership | None,
    settings: Settings,
    comparison: Comparison,
    machine: Machine,
) -> Trial:
    found: Membership
    if comparison.is_inductive:
        split = Split.draw(graph, comparison.validation_share, comparison.test_share, settings.seed)
        cost = split.modularity_cost() if comparison.stop_on == "modularity" else None
        result = fit(split.seen, settings, machine, SILENT, Validation(split.validation, cost))
        found = predicted = predict(result.model, graph, machine)
        if truth is not None and settings.overlap:
            found = cut(predicted, split.threshold(result.membership, truth))
        scored = split.tested(found)
    else:
        result = fit(graph, settings, machine)
        found = scored = result.membership

    agreement = {} if truth is None else against_truth(scored, truth, settings.overlap)
    structure = against_graph(found, graph)
    scores = {name: value for name, value in agreement.items() if name not in _COUNTS}
    scores |= {name: structure[name] for name in _LABEL_FREE} | {"k": found.k}
    epochs, seconds = len(result.losses), result.seconds["train"]
    return Trial(key, settings.loss, settings.encoder, settings.seed, scores, epochs, seconds)


def _digest(graph: Graph, truth: Membership | None, comparison: Comparison) -> str:
    """Of all that a trial depends on besides its settings."""
    protocol = comparison.validation_share, comparison.test_share, comparison.stop_on
    ids = [each.ids.to_pylist() for each in (graph, truth) if each is not None]
    digest = hashlib.sha256(json.dumps([__version__, graph.directed, protocol, ids]).encode())
    for matrix in (graph.signed, *(each.matrix for each in (graph.features, truth) if each)):
        arrays = (
            (matrix.indptr, matrix.indices, matrix.data) if sparse.issparse(matrix) else [matrix]
        )
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _key(data: str, settings: Settings) -> str:
    """It covers the file of a loss from outside, so that editing the loss runs its trials anew."""
    digest = hashlib.sha256(json.dumps([data, asdict(settings)]).encode())
    if settings.loss not in LOSSES:
        module = inspect.getmodule(inspect.unwrap(resolve_loss(settings.loss)))
        if file := getattr(module, "__file__", None):
            digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:32]
