"""What each community is like: how closed it is, who is central, which features mark it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Features, Graph
from sbmcd.core.membership import Membership, entry_rows, largest_entries
from sbmcd.metrics.structure import inside_degrees
from sbmcd.metrics.titles import title
from sbmcd.metrics.traits import Trait, find_traits
from sbmcd.metrics.words import telling_words

CENTRAL_NODES = 5
PARTNERS = 3


@dataclass(frozen=True)
class Profile:
    """Weights count and direction does not. A community without an edge has no edge scores."""

    community: int
    title: str
    size: int
    inside: float | None
    """Of the edges that touch the community, the share with both ends in it."""
    conductance: float | None
    """The edges that leave, over the volume of the community or of the rest, if that is less."""
    central_nodes: list[str]
    """The members with the most edges to other members; of a general block, with the most edges."""
    central_names: list[str]
    """What to call those. A node without a name has its id."""
    features: list[Trait]
    words: list[str]
    """Of the nodes' text, those that tell it best from the others."""
    sides: dict[str, dict[str, Any]] | None = None
    """In a two-mode graph, the `size`, `central_nodes` and `central_names` of each side it has."""
    linked_to: list[dict[str, Any]] | None = None
    """Of a general block: each `community` that most of its edges lead to, and their `share`."""

    def plain(self) -> dict[str, Any]:
        """`asdict` without its deep copies, which take seconds where communities are many."""
        return vars(self) | {"features": [vars(trait) for trait in self.features]}


def largest_first(membership: Membership) -> np.ndarray:
    """The numbers of the communities that have a member."""
    return np.argsort(-membership.sizes, kind="stable")[: membership.k]


def profiles(graph: Graph, membership: Membership, general: bool = False) -> list[Profile]:
    """Largest first. A node counts fully in each of its communities."""
    numbers = largest_first(membership)
    members = membership.matrix[:, numbers].sign()
    if membership.overlapping:
        within = (graph.symmetric @ members).multiply(members).T.tocsr()
    else:
        within = members.T.tocsr()
        within.data = inside_degrees(graph.symmetric, membership.labels)[within.indices]
        within.eliminate_zeros()
    degrees = graph.symmetric.sum(axis=1).astype(float)
    volume = degrees @ members
    cut = np.maximum(volume - within.sum(axis=1), 0)
    inside = (volume - cut) / np.where(volume > 0, volume + cut, 1)
    smaller = np.minimum(volume, degrees.sum() - volume)
    conductance = np.minimum(cut / np.where(smaller > 0, smaller, np.inf), 1)

    within = (members.T @ sparse.diags_array(degrees)).tocsr() if general else within
    central, sides = _central_nodes(graph, within), _sides(graph, members, within)
    leading = [_leading(names, own) for (_, names), own in zip(central, sides, strict=True)]
    partners = _partners(graph, members, numbers) if general else None
    tables = [each for each in (graph.annotations, graph.features) if each]
    found = [part for each in tables for part in _traits(graph, each, members)]
    traits = [[trait for part in found for trait in part[i]] for i in range(len(numbers))]
    words = telling_words(tables, members)
    sizes = membership.sizes
    groups = membership.groups if isinstance(membership, Assignment) else None
    return [
        Profile(
            number,
            title(groups[number] if groups else "", words[index], leading[index], traits[index]),
            int(sizes[number]),
            float(inside[index]) if volume[index] else None,
            float(conductance[index]) if volume[index] else None,
            *central[index],
            traits[index],
            words[index],
            sides[index] if graph.sides else None,
            partners[index] if partners else None,
        )
        for index, number in enumerate(numbers.tolist())
    ]


def _traits(graph: Graph, table: Features, members: sparse.csr_array) -> list[list[list[Trait]]]:
    """In a two-mode graph, a side's members are set against the rest of that side."""
    if not graph.sides:
        return [find_traits(table, members)]
    sides = (graph.second == side for side in np.unique(graph.second))
    return [find_traits(table.among(own), members[own]) for own in sides]


def _central_nodes(graph: Graph, within: sparse.csr_array) -> list[tuple[list[str], list[str]]]:
    """Each community's, by id and by name."""
    entries, counts = largest_entries(within, CENTRAL_NODES)
    nodes = within.indices[entries]
    ids, names = (iter(each.take(nodes).to_pylist()) for each in (graph.names, graph.shown))
    return [(list(islice(ids, count)), list(islice(names, count))) for count in counts]


def _leading(names: list[str], sides: dict[str, dict[str, Any]]) -> list[str]:
    """The names for a title. A community with two sides is called after one node of each."""
    firsts = [name for side in sides.values() for name in side["central_names"][:1]]
    return firsts if len(firsts) == 2 else names


def _sides(
    graph: Graph, members: sparse.csr_array, within: sparse.csr_array
) -> list[dict[str, dict[str, Any]]]:
    found: list[dict[str, dict[str, Any]]] = [{} for _ in range(members.shape[1])]
    for side, name in enumerate(graph.sides or ()):
        own = 1.0 * (graph.second == side)
        central = _central_nodes(graph, within @ sparse.diags_array(own))
        for index in np.flatnonzero(sizes := own @ members):
            listed = zip(("central_nodes", "central_names"), central[index], strict=True)
            found[index][name] = {"size": int(sizes[index]), **dict(listed)}
    return found


def _partners(
    graph: Graph, members: sparse.csr_array, numbers: np.ndarray
) -> list[list[dict[str, Any]]]:
    between = (members.T @ graph.symmetric @ members).tocsr()
    shares = between.data / between.sum(axis=1)[entry_rows(between)]
    entries, counts = largest_entries(between, PARTNERS)
    cells = zip(numbers[between.indices[entries]].tolist(), shares[entries].tolist(), strict=True)
    return [[{"community": c, "share": s} for c, s in islice(cells, count)] for count in counts]


def block_matrix(graph: Graph, members: sparse.csr_array) -> np.ndarray:
    """The mean weight from a member of one community to another node of each: k x k."""
    members = members.sign()
    sizes = members.sum(axis=0)
    means = (members.T @ graph.adjacency @ members).tocsr()
    shared = (members.T @ members).multiply(means.sign())
    pairs = means.sign().multiply(sizes[:, None]).multiply(sizes) - shared
    return means.multiply(pairs.power(-1)).toarray()
