"""`sbmcd eval`."""

import json
from typing import Annotated

import typer

from sbmcd.cli.console import Terminal
from sbmcd.config.reading import ReadOptions, TruthOptions
from sbmcd.errors import InputError

_LINES = {
    "nodes_scored": ("Nodes scored", "{:,}"),
    "k_found": ("Communities found", "{:,}"),
    "k_true": ("True communities", "{:,}"),
    "nmi": ("NMI", "{:z.4f}"),
    "ami": ("Adjusted mutual information", "{:z.4f}"),
    "ari": ("Adjusted Rand index", "{:z.4f}"),
    "onmi": ("Overlapping NMI", "{:z.4f}"),
    "omega": ("Omega index", "{:z.4f}"),
    "pairwise_f1": ("Pairwise F1", "{:z.4f}"),
    "modularity": ("Modularity", "{:z.4f}"),
    "conductance": ("Conductance", "{:z.4f}"),
    "description_length": ("Description length", "{:,.1f} bits"),
    "description_length_saving": ("Saving against one block", "{:,.1f} bits"),
}


def evaluate(
    *,
    found: Annotated[
        str, typer.Argument(metavar="FOUND", help="The communities to score; - for standard input.")
    ],
    truth: Annotated[
        str | None, typer.Argument(metavar="TRUTH", help="The known communities.")
    ] = None,
    known: TruthOptions,
    edges: Annotated[
        str | None,
        typer.Option("--edges", metavar="EDGES", help="The graph, for scores that need no truth."),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option("--level", metavar="N", min=1, help="Score this level of --hierarchy."),
    ] = None,
    overlap: Annotated[
        bool, typer.Option("--overlap", help="Score as covers even if neither file overlaps.")
    ] = False,
    labelled_only: Annotated[
        bool, typer.Option("--labelled-only", help="Score covers on the labelled nodes alone.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    reading: ReadOptions,
) -> None:
    """Score communities against known ones, or against the graph.

    \b
    sbmcd eval communities.csv known-groups.csv
    sbmcd eval communities.csv people.xlsx --truth-column department --json
    sbmcd eval communities.csv --edges edges.csv
    """
    if truth is None and edges is None:
        raise InputError("Nothing to score against. Give TRUTH, --edges EDGES or both.")

    from sbmcd.formats.source import check_one_stdin
    from sbmcd.workflows.evaluate import evaluate as score

    check_one_stdin(found, truth, edges)
    scores = score(found, truth, edges, known, reading, level, overlap, labelled_only, Terminal())
    shown = {key: scores[key] for key in [*_LINES, *scores] if key in scores}
    lines = (
        f"{name:<29}{form.format(shown[key])}"
        for key, (name, form) in _LINES.items()
        if key in shown
    )
    print(json.dumps(shown, indent=2) if as_json else "\n".join(lines), flush=True)
