"""The smaller figures: the sorted adjacency, the block matrix, the loss and the confidences."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, PowerNorm
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter, StrMethodFormatter

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership, entry_rows
from sbmcd.metrics.borders import DOUBTFUL, confidences
from sbmcd.metrics.profiles import block_matrix, largest_first
from sbmcd.report.palette import INK, MUTED, PALETTE, colours

CELLS = 200
"""The adjacency is pooled into at most this many rows and columns."""
BLOCKS = 20
"""The block matrix shows at most this many communities."""

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f3f6fc", "#7f9ce3", "#12245a"])


def adjacency(graph: Graph, membership: Membership, axes: Axes) -> None:
    """Nodes by community, largest first, and within it by degree. Unplaced nodes come last."""
    numbers = np.append(largest_first(membership), -1)
    rank = np.empty(len(membership.sizes) + 1, int)
    rank[numbers] = np.arange(len(numbers))
    ranks, nodes = rank[membership.labels], graph.nodes
    place = np.lexsort((-np.diff(graph.symmetric.indptr), ranks)).argsort()
    side = min(nodes, CELLS)
    cell = place * side // nodes
    cells = cell[entry_rows(graph.adjacency)] * side + cell[graph.adjacency.indices]
    counts = np.bincount(cells, minlength=side**2).reshape(side, side)
    palest, darkest = np.quantile(counts[counts > 0], [0.25, 0.999])
    shade, extent = LogNorm(0.6 * palest, darkest), (0, nodes, nodes, 0)
    axes.imshow(counts, _SHADES, shade, extent=extent, interpolation="none")

    sizes = np.bincount(ranks, minlength=len(numbers))
    starts, wide = np.cumsum(sizes) - sizes, sizes > nodes / 100
    for start, size, colour in zip(starts[wide], sizes[wide], colours(numbers[wide]), strict=True):
        corners = start + size * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
        axes.plot(*corners, color=colour, linewidth=1.2, clip_on=False, zorder=3)
    named = sizes > nodes / 28
    _name_sides(axes, (starts + sizes / 2)[named], numbers[named])


def blocks(graph: Graph, membership: Membership, axes: Axes) -> None:
    numbers = largest_first(membership)[:BLOCKS]
    densities = block_matrix(graph, membership.matrix[:, numbers])
    shade = PowerNorm(0.5, 0, densities.max() or 1)
    image = axes.imshow(densities, _SHADES, shade, interpolation="none")

    def spell(density: float, _place: int = 0) -> str:
        value, unit = (density, "") if graph.weighted else (100 * density, "%")
        return (f"{value:,.0f}" if 10 <= value < 1e6 else f"{value:.2g}") + unit

    if len(numbers) <= 7:
        for (row, column), value in np.ndenumerate(densities):
            colour = "white" if shade(value) > 0.62 else INK
            axes.text(column, row, spell(value), ha="center", va="center", color=colour, fontsize=9)
    else:
        axes.figure.colorbar(
            image,
            location="bottom",
            shrink=0.6,
            pad=0.02,
            aspect=30,
            ticks=MaxNLocator(4),
            format=FuncFormatter(spell),
        )
    _name_sides(axes, np.arange(len(numbers)), numbers)


def loss(losses: list[float], axes: Axes) -> None:
    marker = "o" if len(losses) < 20 else None
    axes.plot(np.arange(1, len(losses) + 1), losses, color=PALETTE[0], marker=marker)
    axes.set(xlabel="Epoch", ylabel="Loss")
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)


def confidence(membership: Membership, axes: Axes) -> None:
    values = confidences(membership)
    counts, bounds = np.histogram(np.minimum(values[values > 0], 1), 20, (0, 1))
    shades = np.where(bounds[1:] <= DOUBTFUL + 1e-9, PALETTE[1], PALETTE[0]).tolist()
    axes.bar(bounds[:-1] + 0.025, counts, 0.045, color=shades)
    axes.set(xlabel="Confidence", ylabel="Nodes", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _name_sides(axes: Axes, places: np.ndarray, numbers: np.ndarray) -> None:
    names = [str(number) for number in numbers]
    axes.set_xticks(places, names, rotation=90 if len("".join(names)) > 40 else 0)
    axes.set_yticks(places, names)
    axes.tick_params(length=0, labelsize=8, labelcolor=MUTED)
    axes.spines[:].set_visible(True)
