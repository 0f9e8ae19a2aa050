"""`sbmcd fit`."""

import json
import time
from contextlib import ExitStack
from dataclasses import asdict
from typing import Annotated, Any

import typer

from sbmcd.cli.arguments import DryRun, Edges, Features, Output, Quiet
from sbmcd.cli.console import Terminal, say
from sbmcd.config.fit import Machine, Settings
from sbmcd.config.reading import ReadOptions
from sbmcd.core.observer import SILENT

_SIZES_SHOWN = 10


def fit(
    *,
    edges: Edges = None,
    features: Features = None,
    output: Output = None,
    summary: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write k, scores and settings as JSON.")
    ] = None,
    save_model: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the model, for predict.")
    ] = None,
    dry_run: DryRun = False,
    quiet: Quiet = False,
    settings: Settings,
    machine: Machine,
    reading: ReadOptions,
) -> None:
    """Find the communities of a graph, and how many there are.

    \b
    sbmcd fit edges.csv -o communities.csv
    sbmcd fit edges.csv --features nodes.csv --overlap
    sbmcd fit flows.csv --directed --source src --target dst --weight bytes
    """
    from sbmcd.formats.assignments import check_assignments, write_assignments
    from sbmcd.formats.output import atomic_output, check_outputs
    from sbmcd.workflows.load import load_graph

    observer, began = SILENT if quiet and not dry_run else Terminal(), time.perf_counter()
    check_outputs([output or "-", summary, save_model], [edges, features])
    graph = load_graph(edges, features, reading, observer)
    check_assignments(graph, output)
    reading_seconds = time.perf_counter() - began
    if dry_run:
        return

    from sbmcd.formats.model import write_model
    from sbmcd.workflows.fit import fit as fit_graph
    from sbmcd.workflows.summary import summarize

    result = fit_graph(graph, settings, machine, observer)
    facts = summarize(graph, result)
    facts["seconds"] |= {"read": reading_seconds, "total": time.perf_counter() - began}
    facts["settings"] |= asdict(machine) | asdict(reading)
    with ExitStack() as drafts:
        if summary:
            text = json.dumps(facts, indent=2) + "\n"
            drafts.enter_context(atomic_output(summary)).write(text.encode())
        if save_model:
            write_model(result.model, drafts.enter_context(atomic_output(save_model)))
        write_assignments(result.membership, graph, output)
    say(f"k = {facts['k']}" if quiet else _verdict(facts))


def _verdict(facts: dict[str, Any]) -> str:
    sizes = ", ".join(f"{size:,}" for size in facts["sizes"][:_SIZES_SHOWN])
    lines = [f"k = {facts['k']}. Sizes: {sizes}{', ...' if facts['k'] > _SIZES_SHOWN else '.'}"]
    if facts["overlapping_nodes"]:
        lines.append(f"Nodes in several communities: {facts['overlapping_nodes']:,}.")
    if facts["unplaced_nodes"]:
        lines.append(f"Nodes that nothing places (community -1): {facts['unplaced_nodes']:,}.")
    if facts["edges"]:
        lines.append(
            f"Modularity {facts['modularity']:z.3f}. Description length saved against no "
            f"structure: {facts['description_length_saving']:z,.0f} bits."
        )
    if facts["agreement"] is not None:
        trials = facts["settings"]["trials"]
        lines.append(f"Agreement between {trials} trials (mean NMI): {facts['agreement']:.3f}.")
    return "\n".join(lines)
