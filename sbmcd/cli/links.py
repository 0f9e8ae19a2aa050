"""`sbmcd links`."""

from typing import Annotated

import typer

from sbmcd.cli.arguments import DryRun, Features, ModelPath
from sbmcd.cli.console import Terminal
from sbmcd.cli.startup import importing
from sbmcd.config.fit import Machine
from sbmcd.config.links import DEFAULT_MISSING, LinkOptions
from sbmcd.config.reading import Layout, ReadOptions
from sbmcd.core.observer import SILENT


def links(
    *,
    model_path: ModelPath,
    edges: Annotated[
        str, typer.Argument(metavar="EDGES", help="The known edges; - for standard input.")
    ],
    features: Features = None,
    asked: LinkOptions,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Where the pairs go: .tsv, .csv, .json, .parquet or .xlsx. "
            "Default: standard output.",
        ),
    ] = None,
    dry_run: DryRun = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Say nothing but errors.")] = False,
    machine: Machine,
    reading: ReadOptions,
) -> None:
    """Score pairs of nodes, or list the likeliest missing edges or the most surprising ones.

    \b
    sbmcd links model.sbmcd edges.csv --missing 20
    sbmcd links model.sbmcd flows.csv --surprising 50 -o review.csv
    sbmcd links model.sbmcd edges.csv --features nodes.csv --pairs candidates.csv
    """
    from sbmcd.formats.links import check_links, read_pairs, write_links
    from sbmcd.formats.model import read_model
    from sbmcd.formats.output import check_outputs
    from sbmcd.formats.source import check_one_stdin, open_source
    from sbmcd.workflows.load import load_graph

    inputs = [model_path, edges, *(features or ()), asked.pairs]
    check_one_stdin(*inputs)
    observer = SILENT if quiet and not dry_run else Terminal()
    check_outputs([output or "-"], inputs)
    model = read_model(model_path)
    reading = reading.or_like(model.directed, bool(model.sides))
    graph = load_graph(edges, features, reading, observer, model.encoding)
    check_links(graph, output)
    if asked.pairs is not None:
        layout = Layout(comment=reading.comment, text_encoding=reading.text_encoding)
        pairs = read_pairs(
            open_source(asked.pairs, layout, observer), graph.names, reading, graph.sides
        )
    if graph.negative_edges:
        observer.note("Scores are chances of a positive tie. Negative pairs are never suggested.")
    if dry_run:
        return

    with importing():
        from sbmcd.cli.compiling import announcing_compilation
        from sbmcd.compute.threads import on_machine
        from sbmcd.workflows.links import missing, score_pairs, scorer_of, surprising

    with on_machine(machine), announcing_compilation(observer), observer.stage("Scoring"):
        scorer = scorer_of(model, graph, machine)
        if asked.pairs is not None:
            table = score_pairs(scorer, graph, *pairs, observer)
        elif asked.surprising:
            table = surprising(scorer, graph, asked.surprising)
        else:
            table = missing(scorer, graph, asked.missing or DEFAULT_MISSING)
    write_links(table, graph, output)
    observer.note(f"Pairs written: {table.num_rows:,}.")
