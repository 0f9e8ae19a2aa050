"""`sbmcd compare`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sbmcd.cli.arguments import DryRun, Features, file_option
from sbmcd.cli.console import Terminal, say
from sbmcd.cli.startup import importing
from sbmcd.config.compare import Comparison
from sbmcd.config.fit import Machine
from sbmcd.config.reading import ReadOptions, TruthOptions
from sbmcd.core.observer import SILENT
from sbmcd.errors import InputError

_WITH_TRUTH = {
    "nmi": ("NMI", ".3f"),
    "onmi": ("Overlapping NMI", ".3f"),
    "pairwise_f1": ("Pairwise F1", ".3f"),
    "k": ("k", ".1f"),
}
_WITHOUT = {
    "modularity": ("Modularity", ".3f"),
    "conductance": ("Conductance", ".3f"),
    "description_length_saving": ("Bits saved", ",.0f"),
    "k": ("k", ".1f"),
}


def compare(
    *,
    edges: Annotated[
        str,
        typer.Argument(metavar="EDGES", help="An edge list or graph file; - for standard input."),
    ],
    features: Features = None,
    truth: Annotated[str | None, file_option("The known communities, to score against.")] = None,
    truth_options: TruthOptions,
    output: Annotated[
        str | None,
        file_option("Write the table after each trial: .tsv or .json.", "--output", "-o"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON, with every trial.")] = False,
    log: Annotated[
        str | None, file_option("Keep the trials here, and skip those it holds.")
    ] = None,
    dry_run: DryRun = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only the table.")] = False,
    comparison: Comparison,
    machine: Machine,
    reading: ReadOptions,
) -> None:
    """Compare losses and encoders on a graph, over several seeds.

    \b
    sbmcd compare edges.csv --losses poisson-dc,match,dmon
    sbmcd compare edges.csv --features nodes.csv --truth groups.csv --preset paper --log log.jsonl
    sbmcd compare edges.csv --losses my_losses:ratio_cut,mincut --encoders gcn,gat -o table.tsv
    """
    from sbmcd.formats.labels import read_truth
    from sbmcd.formats.output import check_outputs
    from sbmcd.formats.source import check_one_stdin
    from sbmcd.formats.trials import read_log, write_log, write_table
    from sbmcd.workflows.load import load_graph

    output = None if output == "-" else output
    suffix = Path(output or "").suffix.lower()
    if suffix not in ("", ".tsv", ".txt", ".json"):
        raise InputError(f"Cannot write the table as {suffix}. Give -o a .tsv or .json file.")
    inputs = [edges, *(features or ()), truth]
    check_one_stdin(*inputs)
    truth_options.check_given(truth)
    check_outputs([output or "-", log], inputs)
    as_json, finished = as_json or suffix == ".json", read_log(log) if log else {}
    observer = SILENT if quiet and not dry_run else Terminal()
    graph = load_graph(edges, features, reading, observer)
    known = None if truth is None else read_truth(truth, truth_options, reading, observer)
    if dry_run:
        return

    with importing():
        from sbmcd.cli.compiling import announcing_compilation
        from sbmcd.workflows.compare import compare as run_trials
        from sbmcd.workflows.compare import tabulate

    if comparison.is_inductive and known is not None:
        observer.note("The paper's protocol: each trial is scored on nodes that it did not see.")
    trials, planned = [], len(comparison.runs)
    try:
        with announcing_compilation(observer):
            for trial in run_trials(graph, known, comparison, machine, finished, observer):
                trials.append(trial)
                if log and trial.key not in finished:
                    finished[trial.key] = trial
                    write_log(finished.values(), log)
                if output:
                    write_table(tabulate(trials), trials, output, as_json)
    finally:
        if rows := tabulate(trials):
            if len(trials) < planned:
                say(f"Stopped after {len(trials)} of {planned} trials. The table holds those.")
            if output is None and (as_json or not sys.stdout.isatty()):
                write_table(rows, trials, None, as_json)
            elif sys.stdout.isatty():
                print(_aligned(rows, _WITHOUT if known is None else _WITH_TRUTH), flush=True)


def _aligned(rows: list[dict[str, Any]], scores: dict[str, tuple[str, str]]) -> str:
    shown = {name: column for name, column in scores.items() if name in rows[0]}
    lines = [["Loss", "Encoder", "Trials", *(title for title, _ in shown.values()), "s/epoch"]]
    for row in rows:
        cells = (
            " ± ".join(f"{x:z{form}}" for x in (row[name], row[f"{name}_sd"]) if x is not None)
            for name, (_, form) in shown.items()
        )
        pace = "-" if row["seconds_per_epoch"] is None else f"{row['seconds_per_epoch']:.4f}"
        lines.append([row["loss"], row["encoder"], str(row["trials"]), *cells, pace])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    layout = "  ".join(f"{{:{'<' if i < 2 else '>'}{width}}}" for i, width in enumerate(widths))
    return "\n".join(layout.format(*line) for line in lines)
