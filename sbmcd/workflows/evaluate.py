"""Scores found communities against known ones, against the graph, or both."""

import os
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions, TruthOptions
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.membership import Membership
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.formats.groupings import as_listing, as_plain, is_bare
from sbmcd.formats.labels import read_labels, read_truth
from sbmcd.formats.objects import is_path
from sbmcd.formats.sides import spelt_like
from sbmcd.metrics.agreement import partition_scores
from sbmcd.metrics.covers import cover_scores
from sbmcd.metrics.structure import conductance, description_length, description_saving, modularity


def evaluate(
    found: Any,
    truth: Any,
    graph: Any,
    about_truth: TruthOptions,
    reading: ReadOptions,
    level: int | None = None,
    overlap: bool = False,
    labelled_only: bool = False,
    observer: Observer = SILENT,
) -> dict[str, Any]:
    """Each is a path or an object. Communities that have two sides make the graph two-mode."""
    about_truth.check_given(truth if is_path(truth) else None)
    found, truth, written = as_plain(found), as_plain(truth), None
    if is_path(found):
        column = f"level_{level}" if level else None
        written = read_labels(os.fspath(found), column, observer, layout=reading.shared_layout)
    elif level:
        raise InputError("level names a column of a file. Give that column of levels_ instead.")

    given = None
    if graph is not None:
        from sbmcd.workflows.objects import load_objects

        sides = () if is_bare(found) else (written or as_listing(found)).sides
        if len(sides) == 2 and reading.two_mode is None:
            reading = replace(reading, two_mode=True)
        with observer.stage("Reading"):
            given = load_objects(graph, False, reading, observer)

    numbered = range(len(found)) if is_bare(found) and is_bare(truth) else None
    nodes = given.nodes if given else numbered
    communities = written or as_listing(found, nodes).by_name()[0]
    scores = against_graph(communities, given.graph, observer) if given else {}
    if truth is not None:
        known = (
            read_truth(os.fspath(truth), about_truth, reading, observer)
            if is_path(truth)
            else as_listing(truth, nodes).by_name()[0]
        )
        with observer.stage("Scoring"):
            scores |= against_truth(communities, known, overlap, labelled_only, observer)
    return scores


def against_truth(
    found: Membership,
    truth: Membership,
    overlap: bool = False,
    labelled_only: bool = False,
    observer: Observer = SILENT,
) -> dict[str, Any]:
    """Partitions are scored on the labelled nodes; covers on all found ones unless told."""
    place = _places(found.ids, spelt_like(truth, found.ids, found.sides, observer), "the truth")
    labelled = (place >= 0) & (np.diff(truth.matrix.indptr) > 0)[place]
    if not labelled.any():
        raise InputError("The truth gives none of the found nodes a community. Check its column.")
    if absent := len(truth.ids) - np.count_nonzero(place >= 0):
        observer.note(f"Not scored, as only the truth has them: {absent:,} of its nodes.")

    covers = overlap or found.overlapping or truth.overlapping
    scored = labelled if labelled_only or not covers else np.ones_like(labelled)
    if covers:
        known = truth.matrix[place[scored]].multiply(labelled[scored, None]).tocsr()
        known.eliminate_zeros()
        scores = cover_scores(found.matrix[scored], known, observer)
    else:
        scores = partition_scores(found.labels[scored], truth.labels[place[scored]])
    if unlabelled := np.count_nonzero(~scored):
        observer.note(f"Not scored, as they have no true label: {unlabelled:,} of the found nodes.")
    return {**scores, "k_found": found.k, "k_true": truth.k, "nodes_scored": int(scored.sum())}


def against_graph(found: Membership, graph: Graph, observer: Observer = SILENT) -> dict[str, Any]:
    """Scores of the graph's nodes, where those that `found` does not place form one group."""
    ids = spelt_like(found, graph.ids, graph.sides, observer)
    if len(ids.unique()) < len(ids):
        raise InputError("The communities have two sides that share ids. Give --two-mode.")
    place = _places(ids, graph.ids, "the edges")
    labels = np.full(graph.nodes, -1)
    labels[place[place >= 0]] = found.labels[place >= 0]
    if unplaced := np.count_nonzero(labels < 0):
        observer.note(f"Counted as one group, having no community: {unplaced:,} of the nodes.")
    if found.overlapping:
        observer.note("Scores from the edges use each node's strongest community.")
    if graph.negative_edges:
        observer.note("Scores from the edges leave out the negative ties.")
    length = description_length(graph, labels)
    return {
        "modularity": modularity(graph, labels),
        "conductance": conductance(graph, labels),
        "description_length": length.total,
        "description_length_saving": description_saving(graph, length),
        "description_length_terms": asdict(length),
        "k_found": found.k,
        "nodes_scored": graph.nodes,
    }


def _places(found: pa.Array, other: pa.Array, name: str) -> np.ndarray:
    """Where each found id is among the `other` ids, or -1."""
    place = positions(found, other)
    if (place < 0).all():
        raise InputError(
            f"The found communities and {name} have no node id in common: one has "
            f"{plain(found)[0].as_py()!r}, the other {plain(other)[0].as_py()!r}. "
            "Check that both describe the same graph."
        )
    return place
