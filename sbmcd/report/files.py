"""Writes whatever holds a drawing. Matplotlib is loaded only when a figure is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sbmcd.config.fit import Settings
from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.assignments import write_assignments
from sbmcd.formats.output import atomic_output
from sbmcd.formats.writers import holds_graph
from sbmcd.stages.model import Result


def check_names(report: str | None = None, plot: str | None = None) -> None:
    """Refuse an extension that promises another format."""
    if report is not None and _kind(report) not in ("html", "htm", ""):
        raise InputError(f"Cannot write '{report}': the report is a web page. Name it .html.")
    if plot is not None and _kind(plot) not in ("png", "svg", "pdf"):
        raise InputError(f"Cannot write '{plot}': a plot's name ends in .png, .svg or .pdf.")


def write_communities(
    membership: Membership, graph: Graph, path: str | None, settings: Settings
) -> None:
    """The assignments. A graph file gets the drawing's colours and positions too."""
    look = None
    if holds_graph(path):
        from sbmcd.report.scene import look_of

        look = look_of(graph, membership, settings.structure == "general")
    write_assignments(membership, graph, path, look)


def notebook_html(graph: Graph, membership: Membership, facts: dict[str, Any], call: str) -> str:
    from sbmcd.report.page import render_notebook

    return render_notebook(graph, membership, facts, call)


def write_plot(graph: Graph, membership: Membership, facts: dict[str, Any], path: str) -> None:
    from sbmcd.report.drawing import draw_graph

    with atomic_output(path) as file:
        file.write(draw_graph(graph, membership, facts, _kind(path)))


def write_report(
    graph: Graph,
    result: Result,
    facts: dict[str, Any],
    path: str,
    *,
    title: str,
    command: str,
    notes: Sequence[str],
) -> None:
    """`facts` is the fit's summary, `command` repeats the fit, and `notes` is what it said."""
    from sbmcd.report.page import render_page

    with atomic_output(path) as file:
        file.write(render_page(graph, result, facts, title, command, notes))


def _kind(path: str) -> str:
    return Path(path).suffix[1:].lower()
