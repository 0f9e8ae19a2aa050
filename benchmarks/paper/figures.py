"""The paper's five figures, from the trials that there are."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from benchmarks.paper.graphs import OVERLAPPING, SBM, TITLES
from benchmarks.paper.plan import PAPER_LOSSES, PARTS, Grid, Run, Sweep
from benchmarks.paper.runs import Results
from sbmcd.catalog import LOSSES
from sbmcd.config.generate import PRESETS
from sbmcd.report.style import FAINT

_COLOURS = {loss: f"C{place}" for place, loss in enumerate(reversed(PAPER_LOSSES))}
_SCORES = {"nmi": "NMI", "k": "Communities found"}


def write_figures(results: Results, folder: Path) -> None:
    """A figure with nothing to show is removed, lest it be taken for a current one."""
    for name, part in PARTS.items():
        if name.startswith("figure"):
            figure, path = Figure(layout="constrained"), folder / f"{name}.png"
            path.unlink(missing_ok=True)
            draw = _draw_sweep if isinstance(part, Sweep) else _draw_speed
            if losses := dict.fromkeys(draw(figure, results, part)):
                keys = [Line2D([], [], color=_COLOURS[loss], label=loss) for loss in losses]
                figure.legend(handles=keys, loc="outside right center", frameon=False)
                figure.savefig(path, dpi=90)


def _panels(figure: Figure, rows: int, columns: int, **shared: bool | str) -> list[list[Axes]]:
    figure.set_size_inches(10, 0.9 + 2.2 * rows)
    panels = figure.subplots(rows, columns, squeeze=False, **shared)
    for axes in panels.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return panels.tolist()


def _draw_speed(figure: Figure, results: Results, grid: Grid) -> Iterator[str]:
    """A mark for each loss and graph. Yields the losses that it drew."""
    ((products, pairs),) = _panels(figure, 1, 2, sharex=True, sharey=True)
    products.set(title="Losses from matrix products", ylabel="NMI", xscale="log")
    pairs.set(title="Losses over edges and non-edges")
    figure.supxlabel(f"CPU seconds per epoch. {grid.about}; + marks overlap.", fontsize="medium")
    for loss in PAPER_LOSSES:
        axes = pairs if "negatives" in LOSSES[loss].options else products
        for graph in grid.graphs:
            if trials := [each for each in results.of(Run(graph, loss)).values() if each.epochs]:
                pace = median(each.seconds * each.cpu_share / each.epochs for each in trials)
                marker = "+" if graph in OVERLAPPING else "x"
                axes.plot(pace, mean(each.nmi for each in trials), marker, color=_COLOURS[loss])
                yield loss
    products.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    products.xaxis.set_major_formatter("{x:g}")
    products.minorticks_off()


def _draw_sweep(figure: Figure, results: Results, sweep: Sweep) -> Iterator[str]:
    """A panel for each graph. A line uses the seeds that all of its points have."""
    scores = ["nmi", "k"] if sweep.option == "max_k" else ["nmi"]
    panels = _panels(figure, len(scores), len(SBM), sharex=True, sharey="row")
    figure.supxlabel(sweep.about, fontsize="medium")
    for score, row in zip(scores, panels, strict=True):
        row[0].set_ylabel(_SCORES[score])
        for graph, axes in zip(SBM, row, strict=True):
            axes.set_xticks(range(len(sweep.values)), [f"{value:g}" for value in sweep.values])
            if score == "k":
                axes.axhline(PRESETS[graph]["k"], color=FAINT, linestyle="--")
            else:
                axes.set_title(TITLES[graph])
            for loss in sweep.losses:
                points = [results.of(sweep.run(graph, loss, value)) for value in sweep.values]
                if seeds := set.intersection(*map(set, points)):
                    means = [mean(getattr(each[s], score) for s in seeds) for each in points]
                    axes.plot(means, ".-", color=_COLOURS[loss])
                    yield loss
