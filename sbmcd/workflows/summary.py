"""What a fit says of itself, without labels."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sbmcd import __version__
from sbmcd.core.graph import Graph
from sbmcd.metrics.profiles import Profile, profiles
from sbmcd.metrics.structure import description_length, description_saving, modularity
from sbmcd.stages.model import Result


def summarize(graph: Graph, result: Result, processes: int = 1) -> dict[str, Any]:
    """Plain JSON. The scores are of each node's strongest community."""
    membership, verdict = result.membership, result.verdict
    labels, counts = membership.labels, np.diff(membership.matrix.indptr)
    saving = description_saving(graph, description_length(graph, labels)) if graph.edges else None
    codes, general = result.model.prototypes, result.model.settings.structure == "general"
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
        "modularity": modularity(graph, labels) if graph.edges else None,
        "description_length_saving": saving,
        "evidence": asdict(verdict.evidence) | {"total": verdict.evidence.total},
        "divided": verdict.divided,
        "agreement": result.agreement,
        "start": verdict.view,
        "device": result.device,
        "processes": processes,
        "epochs": len(result.losses),
        "final_loss": result.losses[-1] if result.losses else None,
        "seconds": dict(result.seconds),
        "settings": asdict(result.model.settings),
        "communities": [_plain(profile) for profile in profiles(graph, membership, general)],
    }


def _plain(profile: Profile) -> dict[str, Any]:
    """`asdict` without its deep copies, which take seconds where communities are many."""
    return vars(profile) | {"features": [vars(trait) for trait in profile.features]}
