"""The nodes at the communities' borders: those that bridge them, and those in doubt."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, one_hot

DOUBTFUL = 0.8
"""A node is uncertain below this confidence."""


@dataclass(frozen=True)
class BorderNode:
    id: str
    community: int
    confidence: float
    neighbours: int
    links: list[tuple[int, float]]
    """The communities that its edges lead to, with the share of each, the largest first."""


def confidences(membership: Membership) -> np.ndarray:
    """Each node's confidence in its strongest community, or 0."""
    return membership.matrix.max(axis=1).toarray().ravel()


def border_nodes(
    graph: Graph, membership: Membership, count: int
) -> tuple[list[BorderNode], list[BorderNode]]:
    """The nodes with the most edges to other communities, and the least confident ones."""
    labels, confidence = membership.labels, confidences(membership)
    own = one_hot(labels, len(membership.sizes))
    reach: sparse.csr_array = graph.symmetric @ own
    outside = (reach - reach.multiply(own)).sum(axis=1) * (labels >= 0)

    def describe(node: int) -> BorderNode:
        row, edges = reach[[node]], graph.symmetric[[node]]
        links = zip(row.indices.tolist(), (row.data / edges.sum()).tolist(), strict=True)
        ranked = sorted(links, key=lambda link: (-link[1], link[0]))
        name = graph.label(node)
        return BorderNode(name, int(labels[node]), float(confidence[node]), edges.nnz, ranked)

    def highest(scores: np.ndarray) -> list[BorderNode]:
        nodes = np.argsort(-scores, kind="stable")[:count]
        return [describe(node) for node in nodes[scores[nodes] > 0]]

    return highest(outside), highest((DOUBTFUL - confidence) * (labels >= 0))
