"""Where every node lies and how it looks, alike in the plot, the report and a graph file."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, one_hot
from sbmcd.formats.drawn import Look
from sbmcd.metrics.profiles import profiles
from sbmcd.report.layout import disc_layout, fill_discs, free_layout, surround
from sbmcd.report.palette import PALETTE, colours

FREE_NODES = 250
"""Above this many nodes, each community fills a disc."""
SPRUNG_DISCS = 150
"""The largest discs lie near those that they link to. The others surround them."""
_GEPHI_RADIUS = 8


@dataclass(frozen=True)
class Scene:
    points: np.ndarray
    dots: np.ndarray
    """Each node's radius."""
    discs: dict[int, tuple[float, float, float]]
    """Each community's centre and radius, unless the nodes lie freely."""


def levels_of(membership: Membership) -> tuple[np.ndarray, int]:
    """Nodes x levels, and which level is the answer. Without a hierarchy it is the only one."""
    labels = membership.labels
    if not isinstance(membership, Assignment) or membership.levels is None:
        return labels[:, None], 0
    return membership.levels, int((membership.levels == labels[:, None]).sum(axis=0).argmax())


def lay_out(graph: Graph, membership: Membership) -> Scene:
    links, (levels, answer) = graph.symmetric, levels_of(membership)
    numbers, members, groups, sizes = np.unique(membership.labels, True, True, True)
    degrees, finer = np.diff(links.indptr) + 1, levels[:, answer + 1 :]
    scale = np.clip((degrees / degrees.mean()) ** 0.35, 0.65, 2.1)
    if graph.nodes <= FREE_NODES and membership.k <= len(PALETTE):
        points = free_layout(links, groups, finer)
        radius = np.ptp(points, axis=0).max(initial=1) * min(0.085 / graph.nodes**0.5, 0.013)
        return Scene(points, radius * scale, {})

    order = np.argsort(-sizes, kind="stable")
    radii, large = np.sqrt(sizes), order[:SPRUNG_DISCS]
    between = links_between(links, one_hot(groups)[:, large])
    sprung = disc_layout(between, radii[large], levels[members[large], :answer])
    centres = surround(sprung, radii[order])[order.argsort()]
    discs = zip(numbers.tolist(), np.column_stack([centres, radii]).tolist(), strict=True)
    points = fill_discs(links, groups, centres, finer)
    return Scene(points, 0.6 * scale, {number: tuple(at) for number, at in discs if number >= 0})


def links_between(links: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    return (members.T.tocsr() @ links @ members).toarray()


def hubs_first(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """The best linked nodes first, with the communities taking turns in proportion to size."""
    strength = graph.symmetric.sum(axis=1)
    order, sizes = np.lexsort((-strength, labels)), np.bincount(labels + 1)
    own = labels[order] + 1
    ranks = np.arange(len(order)) - (sizes.cumsum() - sizes)[own]
    return order[np.lexsort((-strength[order], (ranks + 0.7) / sizes[own]))]


def look_of(graph: Graph, membership: Membership, general: bool) -> Look:
    """In Gephi's units, in which a usual node has a size of about 10."""
    scene, labels = lay_out(graph, membership), membership.labels
    unit = _GEPHI_RADIUS / np.median(scene.dots)
    shades, places = np.unique(colours(labels), return_inverse=True)
    channels = np.array([list(bytes.fromhex(shade[1:])) for shade in shades])
    titles: list[str | None] = [None] * (len(membership.sizes) + 1)
    for profile in profiles(graph, membership, general):
        titles[profile.community + 1] = profile.title or None
    named = pa.array(titles, pa.string()).take(labels + 1)
    return Look(unit * scene.points, unit * scene.dots, channels[places], named)
