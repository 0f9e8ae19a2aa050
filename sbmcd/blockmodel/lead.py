"""Decides, without labels, whether the features' partition or the edges' becomes the start."""

import numpy as np

from sbmcd.blockmodel.assortative import EdgeSearch
from sbmcd.blockmodel.columns import WIDEST
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.general import BlockSearch
from sbmcd.blockmodel.refinement import naming_cost
from sbmcd.core.membership import renumber

_MARGIN = 0.05
_RICH = 32
"""Descriptors enough to tell any communities apart, as text or embeddings give."""


def has_structure(nodes: Counts, labels: np.ndarray, components: int) -> bool:
    """Whether the edges' partition splits a component, or the components themselves stand out."""
    return bool(labels.max() >= components or nodes.merged(labels).evidence > 0)


def features_lead(
    nodes: Counts,
    by_features: np.ndarray,
    search: EdgeSearch | BlockSearch,
    descriptors: np.ndarray,
    shared: np.ndarray,
) -> bool:
    """The features lead if their partition gives a clearly shorter description of the graph.

    That measure favours the edges, which are not independent and so overstate their detail. Rich
    features therefore also lead if they explain a part of what the edges' partition does: the
    more directions they share with the graph, the smaller the part. Edges with one clear partition
    are not overruled in that way.
    """
    by_edges = search.infer()
    partitions = renumber(np.where(by_edges >= 0, by_features, -1)), by_edges
    features, edges = (nodes.merged(labels) for labels in partitions)

    def saving(counts: Counts, labels: np.ndarray) -> float:
        given = naming_cost(descriptors, labels) if len(counts) <= WIDEST else np.inf
        return counts.edge_evidence - min(counts.naming_cost, given)

    if saving(features, partitions[0]) >= saving(edges, by_edges) + _MARGIN * edges.edge_evidence:
        return True
    directions = int((shared > 0.2 * edges.modularity).sum())
    rich = descriptors.shape[1] >= _RICH and not search.is_clear
    return rich and directions * features.edge_evidence >= 1.5 * edges.edge_evidence
