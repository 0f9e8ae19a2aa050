"""The paper's tables in Markdown, with its figures in brackets beside ours."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.paper.graphs import TITLES
from benchmarks.paper.plan import DEFAULT, PAPER_LOSSES, PARTS, ROWS, SBM_LOSSES, Grid, Run
from benchmarks.paper.runs import Results

_MISSING = np.full(2, np.nan)


@dataclass(frozen=True)
class Column:
    """NMI and F1 for each row, NaN where there are none."""

    title: str
    ours: dict[str, np.ndarray]
    published: dict[str, np.ndarray]
    trials: set[int]


def tables(results: Results) -> str:
    sections = []
    for name, grid in PARTS.items():
        if name.startswith("table"):
            sections.append(f"## Table {name.removeprefix('table')}: {grid.about}")
            sections += (_by_encoder if grid.encoders[1:] else _by_graph)(results, name, grid)
    return "\n\n".join(sections) + "\n"


@cache
def published(table: str) -> list[dict[str, np.ndarray]]:
    """For each of the table's columns, each loss's NMI and F1."""
    lines = Path(__file__).with_name("published.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t")[1:] for line in lines if line.startswith(f"{table}\t")]
    losses, *columns = zip(*rows, strict=True)
    return [
        {loss: np.array(cell.split("/"), float) for loss, cell in zip(losses, column, strict=True)}
        for column in columns
    ]


def _by_graph(results: Results, name: str, grid: Grid) -> Iterator[str]:
    every = [
        _column(results, TITLES[graph], graph, grid.encoders[0], figures)
        for graph, figures in zip(grid.graphs, published(name), strict=True)
    ]
    if columns := [column for column in every if column.trials]:
        yield _markdown([*columns, _mean("Mean", columns)] if columns[1:] else columns)
    if absent := [column.title for column in every if not column.trials]:
        yield f"Not run: {', '.join(absent)}."


def _by_encoder(results: Results, name: str, grid: Grid) -> Iterator[str]:
    """The paper gives only means over all the graphs, so nothing else stands beside them."""
    every = {
        TITLES[graph]: [_column(results, each, graph, each, {}) for each in grid.encoders]
        for graph in grid.graphs
    }
    run = {graph: columns for graph, columns in every.items() if all(c.trials for c in columns)}
    if absent := [graph for graph in every if graph not in run]:
        for graph, columns in run.items():
            yield f"### {graph}\n\n{_markdown(columns)}"
        yield f"Not run with every encoder: {', '.join(absent)}."
    else:
        means = [_mean(columns[0].title, columns) for columns in zip(*run.values(), strict=True)]
        both = zip(means, published(name), strict=True)
        yield _markdown([Column(c.title, c.ours, figures, c.trials) for c, figures in both])


def _column(results: Results, title: str, graph: str, encoder: str, figures: dict) -> Column:
    trials = {row: results.of(Run(graph, row, encoder)).values() for row in ROWS}
    ours = {
        row: np.mean([(each.nmi, each.f1) for each in done], axis=0) if done else _MISSING
        for row, done in trials.items()
    }
    return Column(title, ours, figures, {len(done) for done in trials.values() if done})


def _mean(title: str, columns: list[Column]) -> Column:
    ours = {row: np.mean([c.ours[row] for c in columns], axis=0) for row in ROWS}
    figures = {
        row: np.mean([c.published[row] for c in columns], axis=0) for row in columns[0].published
    }
    return Column(title, ours, figures, set().union(*(c.trials for c in columns)))


def _markdown(columns: list[Column]) -> str:
    rows = {f"`{loss}`": [loss] for loss in PAPER_LOSSES}
    rows |= {"**SBM mean**": SBM_LOSSES, "Default preset": [DEFAULT]}
    lines = [
        ["Loss", *(title for c in columns for title in (f"{c.title} NMI", "F1"))],
        ["---", *["--:"] * 2 * len(columns)],
    ]
    for title, losses in rows.items():
        lines.append([title, *(cell for column in columns for cell in _cells(column, losses))])
    trials = ", ".join(
        f"{c.title} {' to '.join(map(str, sorted({min(c.trials), max(c.trials)})))}"
        for c in columns
        if c.title != "Mean"
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\nTrials: {trials}."


def _cells(column: Column, losses: list[str]) -> Iterator[str]:
    ours, theirs = (
        np.mean([figures.get(loss, _MISSING) for loss in losses], axis=0)
        for figures in (column.ours, column.published)
    )
    for our, their in zip(ours, theirs, strict=True):
        cell = "-" if np.isnan(our) else f"{our:.1f}"
        yield cell if np.isnan(their) else f"{cell} ({their:.1f})"
