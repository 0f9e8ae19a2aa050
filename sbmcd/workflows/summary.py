"""What a fit says of itself, without labels."""

from collections.abc import Callable
from dataclasses import asdict
from operator import call
from typing import Any

import numpy as np

from sbmcd import __version__
from sbmcd.compute.threads import in_threads
from sbmcd.constants import STABLE
from sbmcd.core.graph import Graph
from sbmcd.metrics.changes import Changes
from sbmcd.metrics.profiles import profiles
from sbmcd.metrics.structure import description_length, description_saving, modularity
from sbmcd.stages.model import Result


def summarize(graph: Graph, result: Result, processes: int = 1) -> dict[str, Any]:
    """Plain JSON. The scores are of each node's strongest community."""
    membership, verdict = result.membership, result.verdict
    labels, counts = membership.labels, np.diff(membership.matrix.indptr)
    codes, general = result.model.prototypes, result.model.settings.structure == "general"
    earlier = result.guide.earlier
    parts: list[Callable[[], Any]] = [
        lambda: profiles(graph, membership, general),
        lambda: graph.edges and description_saving(graph, description_length(graph, labels)),
        lambda: modularity(graph, labels),
    ]
    described, saving, score = in_threads(call, parts)
    stability, stabilities = None, [None] * len(membership.sizes)
    if result.stabilities is not None:
        stability = float(np.average(result.stabilities, weights=membership.sizes))
        stabilities = result.stabilities.tolist()
    return {
        "version": __version__,
        "nodes": graph.nodes,
        "edges": graph.edges,
        "negative_edges": graph.negative_edges,
        "directed": graph.directed,
        "sides": list(graph.sides) if graph.sides else None,
        "weighted": graph.weighted,
        "feature_columns": graph.features.matrix.shape[1] if graph.features else 0,
        "k": membership.k,
        "effective_dimensions": int(codes.effective_dimensions) if codes else None,
        "sizes": membership.sizes.tolist(),
        "unplaced_nodes": int(np.count_nonzero(counts == 0)),
        "overlapping_nodes": int(np.count_nonzero(counts > 1)),
        "modularity": score if graph.edges else None,
        "description_length_saving": saving if graph.edges else None,
        "evidence": asdict(verdict.evidence) | {"total": verdict.evidence.total},
        "divided": verdict.divided,
        "stability": stability,
        "stable": None if stability is None else stability >= STABLE,
        "levels": _levels(result),
        "known": _known(graph, result),
        "changes": Changes.between(earlier, membership).plain() if earlier else None,
        "agreement": result.agreement,
        "start": verdict.view,
        "device": result.device,
        "processes": processes,
        "epochs": len(result.losses),
        "final_loss": result.losses[-1] if result.losses else None,
        "seconds": dict(result.seconds),
        "settings": asdict(result.model.settings),
        "communities": [
            each.plain() | {"stability": stabilities[each.community]} for each in described
        ],
    }


def _known(graph: Graph, result: Result) -> dict[str, Any] | None:
    if (known := result.guide.known) is None:
        return None
    contradicted = [
        {"node": graph.names[at].as_py(), "label": known.names[known.groups[at]], "suggested": name}
        for at, name in result.contradicted.items()
    ]
    nodes = int(np.count_nonzero(known.groups >= 0))
    return {"nodes": nodes, "groups": len(known.names), "contradicted": contradicted}


def _levels(result: Result) -> list[dict[str, Any]] | None:
    levels, settings = result.model.levels, result.model.settings
    if levels is None or not (settings.hierarchy or settings.level):
        return None
    return [
        {"level": at + 1, "k": len(np.unique(numbers)), "is_answer": at == levels.answer}
        for at, numbers in enumerate(levels.paths.T)
    ]
