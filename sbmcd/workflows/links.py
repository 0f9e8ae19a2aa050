"""From a model and a graph to the chance of an edge between two nodes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.fit import Machine
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import marked
from sbmcd.errors import InputError
from sbmcd.formats.links import LINK_COLUMNS
from sbmcd.links.products import InnerProducts
from sbmcd.links.rates import BlockRates
from sbmcd.stages.model import Model
from sbmcd.stages.network import Job
from sbmcd.workflows import predict

type Scorer = BlockRates | InnerProducts
_SHARPER = 3.0
"""Linked nodes share a calibrated model's doubt, but the rates take it as independent."""


def scorer_of(model: Model, graph: Graph, machine: Machine) -> Scorer:
    """A variational model's decoder. For any other, the block model of its communities here."""
    if not graph.edges:
        raise InputError("The graph has no edge, so nothing tells how likely one is.")
    if not model.settings.variational:
        if (labelling := model.labelling).sharpness != 1:
            labelling = replace(labelling, sharpness=_SHARPER * labelling.sharpness)
        model = replace(model, labelling=labelling)
        memberships = predict.predict(model, graph, machine).softened(graph).matrix
        if graph.sides:
            return BlockRates(graph.oriented.signed, True, memberships, graph.second)
        return BlockRates(graph.signed, graph.directed, memberships)
    if graph.negative_edges:
        raise InputError(f"{model.settings.loss} cannot use negative weights. Remove those edges.")
    if graph.sides:
        raise InputError(f"{model.settings.loss} cannot score the pairs of a two-mode graph.")
    job = Job(model.settings, machine.device)
    vectors = predict.plain_outputs(model, predict.prepare(model, graph), job)
    return InnerProducts(graph.adjacency, graph.directed, vectors.astype(np.float64))


def score_pairs(
    scorer: Scorer, graph: Graph, first: pa.Array, second: pa.Array, observer: Observer = SILENT
) -> pa.Table:
    """In the given order. A pair with an unknown id has no score, and a loop has 0."""
    sources = positions(first, graph.ids)
    targets = positions(marked(second) if graph.sides else second, graph.ids)
    unknown = (sources < 0) | (targets < 0)
    if unknown.any():
        row = unknown.argmax()
        stranger = (first if sources[row] < 0 else second)[row]
        if unknown.all():
            raise InputError(
                f"No pair has both its nodes in the graph. The pairs have ids such as "
                f"'{stranger}', and the graph has '{graph.names[0]}'. Check the file of --pairs."
            )
        observer.note(
            f"Pairs without a score, since the graph lacks an id such as '{stranger}': "
            f"{unknown.sum():,}."
        )
    chances = scorer.probabilities(scorer.scores(sources.clip(0), targets.clip(0)))
    scores = pa.array(chances * (sources != targets), mask=unknown)
    return pa.table([first, second, scores], LINK_COLUMNS)


def missing(scorer: Scorer, graph: Graph, count: int) -> pa.Table:
    """The likeliest pairs without an edge, likeliest first."""
    return _first(scorer, graph, *scorer.candidates(count), count, sign=-1)


def surprising(scorer: Scorer, graph: Graph, count: int) -> pa.Table:
    """The least likely edges, least likely first."""
    graph = graph.oriented if graph.sides else graph
    edges = graph.adjacency.tocoo() if graph.directed else sparse.triu(graph.adjacency)
    return _first(scorer, graph, edges.row, edges.col, count, sign=1)


def _first(
    scorer: Scorer, graph: Graph, sources: np.ndarray, targets: np.ndarray, count: int, sign: int
) -> pa.Table:
    scores = scorer.scores(sources, targets)
    kept = np.lexsort((targets, sources, sign * scores))[:count]
    ends = [graph.names.take(side[kept]) for side in (sources, targets)]
    return pa.table([*ends, scorer.probabilities(scores[kept])], LINK_COLUMNS)
