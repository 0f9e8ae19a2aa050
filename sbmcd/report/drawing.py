"""The main figure: the graph, or its communities when the graph is large."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import sparse

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, one_hot, strongest
from sbmcd.report.layout import disc_layout
from sbmcd.report.lettering import Lettering
from sbmcd.report.palette import INK, MUTED, colours
from sbmcd.report.scene import FREE_NODES, Scene, hubs_first, lay_out, links_between
from sbmcd.report.style import render
from sbmcd.report.wording import brief, heading

NAMED_NODES, HUBS, DRAWN_NODES = 80, 36, 10_000
"""Up to the first, all nodes are named where there is room, and then only so many hubs."""
DRAWN_EDGES, DENSE_EDGES = 12_000, 250_000
"""Above these, a sample of the edges is drawn, and then only the communities."""
DRAWN_COMMUNITIES, TITLES = 100, 16
_SLIDE = 12.8, 7.2
_STRONGEST_LINKS = 3

Profiles = list[dict[str, Any]]


def draw_graph(
    graph: Graph,
    membership: Membership,
    facts: dict[str, Any],
    kind: str,
    scene: Scene | None = None,
) -> bytes:
    """`facts` is the fit's summary. `scene` saves laying the nodes out again."""
    draw = partial(_draw_communities, graph, membership, facts["communities"])
    if _shows_nodes(graph):
        scene = scene or lay_out(graph, membership)
        draw = partial(_draw_nodes, graph, membership, facts["communities"], scene)
    return render(draw, _SLIDE, kind)


def caption(graph: Graph, membership: Membership) -> str:
    """How to read what `draw_graph` draws."""
    if not _shows_nodes(graph):
        some = f" The {DRAWN_COMMUNITIES} largest of {membership.k:,} are shown."
        return (
            "Each disc is a community, with its area in proportion to its nodes. Lines join it to "
            f"the {_STRONGEST_LINKS} that it links to most; thicker means more edges."
        ) + some * (membership.k > DRAWN_COMMUNITIES)
    sentences = {
        "Each dot is a node, coloured by community.": True,
        "Round dots are {} and squares {}.".format(*graph.sides or "  "): graph.sides,
        "Larger dots have more neighbours.": graph.edges,
        "Without edges, distances mean nothing.": not graph.edges,
        "A dot's centre shows its second community.": membership.overlapping,
        "Grey nodes have no community.": (membership.labels < 0).any(),
        "Names are shown where there is room.": graph.nodes <= NAMED_NODES,
        "The outlined nodes are named.": graph.nodes > NAMED_NODES,
        "Direction is not drawn.": graph.directed,
        f"A sample of {DRAWN_EDGES:,} edges is drawn.": graph.symmetric.nnz > 2 * DRAWN_EDGES,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def is_crowded(graph: Graph) -> bool:
    """Whether the drawing has so many marks that pixels take less room than vectors."""
    return graph.nodes > NAMED_NODES and _shows_nodes(graph)


def _shows_nodes(graph: Graph) -> bool:
    return graph.nodes <= DRAWN_NODES and graph.edges <= DENSE_EDGES


def _draw_nodes(
    graph: Graph, membership: Membership, profiles: Profiles, scene: Scene, axes: Axes
) -> None:
    labels, points, dots = membership.labels, scene.points, scene.dots
    _legend(axes, profiles)
    _frame(axes, points, dots)
    _draw_edges(axes, graph.symmetric, points, labels)
    _mark(axes, graph, scene, labels, np.argsort(dots, kind="stable"), rim=None)

    letters = Lettering(axes)
    hubs = hubs_first(graph, labels)[: NAMED_NODES if graph.nodes <= NAMED_NODES else HUBS]
    for node in hubs:
        letters.keep_clear(points[node], dots[node])
    for profile in profiles[:TITLES]:
        if disc := scene.discs.get(profile["community"]):
            letters.badge(profile["community"], disc[:2], disc[2])
    names = zip(hubs, graph.shown.take(hubs).to_pylist(), strict=True)
    named = [
        node for node, name in names if letters.name(brief(name, 28), points[node], dots[node])
    ]
    if graph.nodes > NAMED_NODES:
        _mark(axes, graph, scene, labels, np.array(named, int), rim=INK)
    first = one_hot(labels, len(membership.sizes))
    second = strongest(membership.matrix - membership.matrix.multiply(first))
    _discs(axes, points[second >= 0], 0.6 * dots[second >= 0], second[second >= 0])


def _mark(
    axes: Axes, graph: Graph, scene: Scene, labels: np.ndarray, nodes: np.ndarray, rim: str | None
) -> None:
    """Draws these nodes, the later ones on top."""
    for shape, side in ((_discs, False), (_squares, True)):
        own = nodes[graph.second[nodes] == side]
        shape(axes, scene.points[own], scene.dots[own], labels[own], rim)


def _draw_communities(graph: Graph, membership: Membership, profiles: Profiles, axes: Axes) -> None:
    numbers = np.array([profile["community"] for profile in profiles[:DRAWN_COMMUNITIES]])
    between = links_between(graph.symmetric, membership.matrix[:, numbers].sign())
    radii = np.sqrt(membership.sizes[numbers])
    centres = disc_layout(between, 1.3 * radii)
    _legend(axes, profiles)
    _frame(axes, centres, radii)

    np.fill_diagonal(between, 0)
    strong = (-between).argsort(axis=1, kind="stable").argsort(axis=1) < _STRONGEST_LINKS
    pairs = np.argwhere(np.triu(strong | strong.T) & (between > 0))
    weights = between[tuple(pairs.T)] / (between.max() or 1)
    lines = LineCollection(list(centres[pairs]), color=MUTED, alpha=0.35, zorder=1)
    lines.set_linewidth(0.5 + 5 * weights)
    axes.add_collection(lines)
    _discs(axes, centres, radii, numbers)

    letters = Lettering(axes)
    for number, centre, radius in zip(numbers, centres, radii, strict=True):
        letters.number(number, centre, radius)


def _draw_edges(
    axes: Axes, links: sparse.csr_array, points: np.ndarray, labels: np.ndarray
) -> None:
    """An edge inside a community has its colour."""
    pairs = np.column_stack(sparse.triu(links).coords)
    pairs = np.random.default_rng(0).permutation(pairs)[:DRAWN_EDGES]
    first, second = labels[pairs].T
    lines = LineCollection(
        list(points[pairs]),
        colors=np.where(first == second, colours(first), MUTED).tolist(),
        linewidths=1 if len(pairs) < 500 else 0.5,
        alpha=float(np.clip(10 / np.sqrt(len(pairs) + 1), 0.1, 0.55)),
        rasterized=len(pairs) > 3000,
        zorder=1,
    )
    axes.add_collection(lines)


def _discs(
    axes: Axes, centres: np.ndarray, radii: np.ndarray, numbers: np.ndarray, rim: str | None = None
) -> None:
    discs = EllipseCollection(
        *(2 * radii, 2 * radii, 0),
        units="xy",
        offsets=centres,
        offset_transform=axes.transData,
        **_look(numbers, rim),
    )
    axes.add_collection(discs, autolim=False)


def _squares(
    axes: Axes, centres: np.ndarray, radii: np.ndarray, numbers: np.ndarray, rim: str | None = None
) -> None:
    """With the areas of the discs."""
    corners = np.sqrt(np.pi) / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    outlines = list(centres[:, None] + radii[:, None, None] * corners)
    axes.add_collection(PolyCollection(outlines, **_look(numbers, rim)), autolim=False)


def _look(numbers: np.ndarray, rim: str | None) -> dict[str, Any]:
    return {
        "facecolors": colours(numbers).tolist(),
        "edgecolors": rim or "white",
        "linewidths": 0.8 if len(numbers) <= 4 * FREE_NODES else 0,
        "rasterized": len(numbers) > 1500,
        "zorder": 2,
    }


def _legend(axes: Axes, profiles: Profiles) -> None:
    shades = colours(np.array([profile["community"] for profile in profiles[:TITLES]], int))
    dots = [Line2D([], [], marker="o", markersize=10, linestyle="", color=c) for c in shades]
    names = [heading(profile) for profile in profiles[:TITLES]]
    if len(profiles) > TITLES:
        dots.append(Line2D([], [], linestyle=""))
        names.append(f"and {len(profiles) - TITLES:,} smaller")
    size = 12 if max(map(len, names), default=0) <= 32 else 10.5
    look = {"frameon": False, "fontsize": size, "labelspacing": 0.9, "handletextpad": 0.2}
    axes.figure.legend(dots, names, loc="outside right center", **look)


def _frame(axes: Axes, points: np.ndarray, margins: np.ndarray) -> None:
    """Fills the room that the legend leaves. The scale is then settled, so text can be measured."""
    assert isinstance(axes.figure, Figure)
    axes.set_axis_off()
    axes.figure.draw_without_rendering()
    axes.figure.set_layout_engine("none")
    low, high = (points - margins[:, None]).min(axis=0), (points + margins[:, None]).max(axis=0)
    room = np.array(axes.bbox.size)
    half = 0.54 * room * ((high - low) / room).max()
    limits = np.column_stack([(low + high) / 2 - half, (low + high) / 2 + half])
    axes.set(xlim=limits[0], ylim=limits[1])
