"""What each community is like: how closed it is, who is central, which features mark it."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, entry_rows
from sbmcd.metrics.structure import inside_degrees
from sbmcd.metrics.traits import Trait, find_traits

CENTRAL_NODES = 5


@dataclass(frozen=True)
class Profile:
    """Weights count and direction does not. A community without an edge has no edge scores."""

    community: int
    size: int
    inside: float | None
    """Of the edges that touch the community, the share with both ends in it."""
    conductance: float | None
    """The edges that leave, over the volume of the community or of the rest, if that is less."""
    central_nodes: list[str]
    """The members with the most edges to other members."""
    features: list[Trait]


def largest_first(membership: Membership) -> np.ndarray:
    """The numbers of the communities that have a member."""
    return np.argsort(-membership.sizes, kind="stable")[: membership.k]


def profiles(graph: Graph, membership: Membership) -> list[Profile]:
    """Largest first. A node counts fully in each of its communities."""
    numbers = largest_first(membership)
    members = membership.matrix[:, numbers].sign()
    if membership.overlapping:
        within = (graph.symmetric @ members).multiply(members).T.tocsr()
    else:
        within = members.T.tocsr()
        within.data = inside_degrees(graph.symmetric, membership.labels)[within.indices]
        within.eliminate_zeros()
    degrees = graph.symmetric.sum(axis=1)
    volume = degrees @ members
    cut = np.maximum(volume - within.sum(axis=1), 0)
    inside = (volume - cut) / np.where(volume > 0, volume + cut, 1)
    smaller = np.minimum(volume, degrees.sum() - volume)
    conductance = np.minimum(cut / np.where(smaller > 0, smaller, np.inf), 1)

    central = _central_nodes(graph, within)
    traits = find_traits(graph.features, members) if graph.features else [[] for _ in numbers]
    sizes = membership.sizes
    return [
        Profile(
            number,
            int(sizes[number]),
            float(inside[index]) if volume[index] else None,
            float(conductance[index]) if volume[index] else None,
            central[index],
            traits[index],
        )
        for index, number in enumerate(numbers.tolist())
    ]


def _central_nodes(graph: Graph, within: sparse.csr_array) -> list[list[str]]:
    """The ids at each row's largest few values; in a tie, the first."""
    rows = entry_rows(within)
    ranked = within.indices[np.lexsort((within.indices, -within.data, rows))]
    top = np.arange(within.nnz) - within.indptr[rows] < CENTRAL_NODES
    ids = iter(graph.ids.take(ranked[top]).to_pylist())
    return [
        list(islice(ids, min(count, CENTRAL_NODES))) for count in np.diff(within.indptr).tolist()
    ]


def block_matrix(graph: Graph, members: sparse.csr_array) -> np.ndarray:
    """The mean weight from a member of one community to another node of each: k x k."""
    members = members.sign()
    sizes = members.sum(axis=0)
    means = (members.T @ graph.adjacency @ members).tocsr()
    shared = (members.T @ members).multiply(means.sign())
    pairs = means.sign().multiply(sizes[:, None]).multiply(sizes) - shared
    return means.multiply(pairs.power(-1)).toarray()
