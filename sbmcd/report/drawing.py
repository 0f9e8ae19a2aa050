"""The main figure: the graph, or its communities when the graph is large."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from scipy import sparse

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, one_hot, strongest
from sbmcd.metrics.profiles import largest_first
from sbmcd.report.layout import disc_layout, fill_discs, free_layout
from sbmcd.report.style import INK, MUTED, PALETTE, colours, render
from sbmcd.report.wording import brief

NAMED_NODES, FREE_NODES, DRAWN_NODES = 80, 250, 10_000
"""The most nodes that are drawn with their ids, laid out freely, and drawn at all."""
DRAWN_EDGES, DENSE_EDGES = 12_000, 250_000
"""Above these, a sample of the edges is drawn, and then only the communities."""
DRAWN_COMMUNITIES = 100
_STRONGEST_LINKS = 3


def draw_graph(graph: Graph, membership: Membership, kind: str) -> bytes:
    draw = _draw_nodes if _shows_nodes(graph, membership) else _draw_communities
    return render(partial(draw, graph, membership), (11, 7), kind)


def caption(graph: Graph, membership: Membership) -> str:
    """How to read what `draw_graph` draws."""
    if not _shows_nodes(graph, membership):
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
        "Ids are shown where there is room.": graph.nodes <= NAMED_NODES,
        "Direction is not drawn.": graph.directed,
        f"A sample of {DRAWN_EDGES:,} edges is drawn.": graph.symmetric.nnz > 2 * DRAWN_EDGES,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def is_crowded(graph: Graph, membership: Membership) -> bool:
    """Whether the drawing has so many marks that pixels take less room than vectors."""
    return graph.nodes > NAMED_NODES and _shows_nodes(graph, membership)


def _shows_nodes(graph: Graph, membership: Membership) -> bool:
    small = graph.nodes <= DRAWN_NODES and graph.edges <= DENSE_EDGES
    return small and membership.k <= DRAWN_COMMUNITIES


def _draw_nodes(graph: Graph, membership: Membership, axes: Axes) -> None:
    labels, links = membership.labels, graph.symmetric
    numbers, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if graph.nodes <= FREE_NODES and membership.k <= len(PALETTE):
        points = free_layout(links, groups)
        radius = np.ptp(points, axis=0).max(initial=1) * min(0.1 / graph.nodes**0.5, 0.015)
        _legend(axes, membership)
    else:
        radii = np.sqrt(sizes)
        centres = disc_layout(_between(links, one_hot(groups)), radii)
        points, radius = fill_discs(links, groups, centres, radii), 0.6
        _name_discs(axes, numbers, centres, radii, badges=True)
    _draw_edges(axes, links, points, labels)

    degrees = np.diff(links.indptr) + 1
    dots = radius * np.clip((degrees / degrees.mean()) ** 0.3, 0.7, 1.6)
    side = graph.second
    _discs(axes, points[~side], dots[~side], labels[~side])
    if graph.sides:
        _squares(axes, points[side], dots[side], labels[side])
    first = one_hot(labels, len(membership.sizes))
    second = strongest(membership.matrix - membership.matrix.multiply(first))
    _discs(axes, points[second >= 0], 0.6 * dots[second >= 0], second[second >= 0])
    _frame(axes, points, 2.5 * dots)
    if graph.nodes <= NAMED_NODES:
        order = np.argsort(-degrees, kind="stable")
        _name_nodes(axes, graph.names.take(order).to_pylist(), points[order], dots[order])


def _draw_communities(graph: Graph, membership: Membership, axes: Axes) -> None:
    numbers = largest_first(membership)[:DRAWN_COMMUNITIES]
    between = _between(graph.symmetric, membership.matrix[:, numbers].sign())
    radii = np.sqrt(membership.sizes[numbers])
    centres = disc_layout(between, 1.3 * radii)

    np.fill_diagonal(between, 0)
    strong = (-between).argsort(axis=1, kind="stable").argsort(axis=1) < _STRONGEST_LINKS
    pairs = np.argwhere(np.triu(strong | strong.T) & (between > 0))
    weights = between[tuple(pairs.T)] / (between.max() or 1)
    lines = LineCollection(list(centres[pairs]), color=MUTED, alpha=0.35, zorder=1)
    lines.set_linewidth(0.5 + 5 * weights)
    axes.add_collection(lines)
    _discs(axes, centres, radii, numbers)
    _name_discs(axes, numbers, centres, radii, badges=False)
    _frame(axes, centres, 1.1 * radii)


def _between(links: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    return (members.T.tocsr() @ links @ members).toarray()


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


def _discs(axes: Axes, centres: np.ndarray, radii: np.ndarray, numbers: np.ndarray) -> None:
    discs = EllipseCollection(
        *(2 * radii, 2 * radii, 0),
        units="xy",
        offsets=centres,
        offset_transform=axes.transData,
        **_look(numbers),
    )
    axes.add_collection(discs, autolim=False)


def _squares(axes: Axes, centres: np.ndarray, radii: np.ndarray, numbers: np.ndarray) -> None:
    """With the areas of the discs."""
    corners = np.sqrt(np.pi) / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    outlines = list(centres[:, None] + radii[:, None, None] * corners)
    axes.add_collection(PolyCollection(outlines, **_look(numbers)), autolim=False)


def _look(numbers: np.ndarray) -> dict[str, Any]:
    return {
        "facecolors": colours(numbers).tolist(),
        "edgecolors": "white",
        "linewidths": 0.8 if len(numbers) <= FREE_NODES else 0,
        "rasterized": len(numbers) > 1500,
        "zorder": 2,
    }


def _name_discs(
    axes: Axes, numbers: np.ndarray, centres: np.ndarray, radii: np.ndarray, badges: bool
) -> None:
    """Write its community's number on each disc that has room for it."""
    shares = radii / np.sqrt((radii**2).sum())
    badge = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
    for number, (x, y), share in zip(numbers, centres, shares, strict=True):
        if number >= 0 and share > 0.04:
            size = float(np.clip(130 * share, 7, 13))
            look = {"bbox": badge, "color": INK} if badges else {"color": "white"}
            axes.text(x, y, str(number), look, ha="center", va="center", size=size, weight="bold")


def _name_nodes(axes: Axes, ids: list[str], points: np.ndarray, dots: np.ndarray) -> None:
    """Write each id above its dot, else below, else not at all, so that no two collide."""
    assert isinstance(axes.figure, Figure)
    axes.figure.draw_without_rendering()  # settles the scale
    taken: list[Bbox] = []
    for id, (x, y), dot in zip(ids, points, dots, strict=True):
        for side, anchor in ((1.1, "bottom"), (-1.2, "top")):
            text = axes.text(x, y + side * dot, brief(id, 20), ha="center", va=anchor, size=9)
            text.set_in_layout(False)
            box = text.get_window_extent()
            if not box.count_overlaps(taken):
                taken.append(box.expanded(1.1, 1))
                break
            text.remove()


def _legend(axes: Axes, membership: Membership) -> None:
    numbers = largest_first(membership)
    dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours(numbers)]
    names = [str(number) for number in numbers]
    axes.figure.legend(dots, names, title="Community", loc="outside right upper", frameon=False)


def _frame(axes: Axes, points: np.ndarray, margins: np.ndarray) -> None:
    axes.update_datalim(np.vstack([points - margins[:, None], points + margins[:, None]]))
    axes.margins(0.01)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
