"""`sbmcd fit`."""

import json
import shlex
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from sbmcd.cli.arguments import DryRun, Edges, Features, Memberships, Output, Quiet, file_option
from sbmcd.cli.console import Terminal, say
from sbmcd.cli.launch import join, leave
from sbmcd.cli.recap import command_line, recap
from sbmcd.cli.startup import importing, loading_torch
from sbmcd.config.fit import Machine, Settings
from sbmcd.config.reading import ReadOptions
from sbmcd.core.notes import Notebook
from sbmcd.core.observer import SILENT
from sbmcd.errors import InputError

if TYPE_CHECKING:
    from sbmcd.core.membership import Membership
    from sbmcd.stages.model import Model


def fit(
    *,
    edges: Edges = None,
    features: Features = None,
    output: Output = None,
    report: Annotated[str | None, file_option("Write a report, as one offline HTML page.")] = None,
    plot: Annotated[str | None, file_option("Draw the communities: .png, .svg or .pdf.")] = None,
    summary: Annotated[str | None, file_option("Write k, profiles and settings as JSON.")] = None,
    memberships: Memberships = None,
    save_model: Annotated[str | None, file_option("Write the model, for predict.")] = None,
    match: Annotated[
        str | None, file_option("Number the communities like this earlier output or model.")
    ] = None,
    known: Annotated[
        str | None, file_option("Some nodes and their labels. The other nodes follow them.")
    ] = None,
    update: Annotated[
        str | None, file_option("Start from this earlier output or model, and keep its numbers.")
    ] = None,
    changes: Annotated[
        str | None, file_option("Write what changed since --update or --match.")
    ] = None,
    dry_run: DryRun = False,
    quiet: Quiet = False,
    settings: Settings,
    machine: Machine,
    reading: ReadOptions,
) -> None:
    """Find the communities of a graph, and how many there are.

    \b
    sbmcd fit edges.csv -o communities.csv --report report.html
    sbmcd fit edges.csv --features nodes.csv --overlap
    sbmcd fit flows.csv --directed --source src --target dst --weight bytes
    sbmcd fit edges.csv --known some-labels.csv
    sbmcd fit week2.csv --update week1.tsv -o week2.tsv --changes changes.csv
    """
    from sbmcd.core.guide import UNGUIDED
    from sbmcd.formats.changes import check_changes, write_changes
    from sbmcd.formats.output import atomic_output, check_outputs
    from sbmcd.formats.source import check_one_stdin
    from sbmcd.formats.writers import check_format, holds_graph
    from sbmcd.metrics.changes import Changes
    from sbmcd.report.files import check_names, write_communities, write_plot, write_report
    from sbmcd.workflows.load import load_graph

    if changes and not (match or update):
        raise InputError("--changes needs an earlier answer. Give --update or --match.")
    inputs = [edges, *(features := features or []), match, known, update]
    world = join(*inputs)
    terminal = Terminal() if world.is_root and (dry_run or not quiet) else SILENT
    observer, began = Notebook(terminal), time.perf_counter()
    check_one_stdin(*inputs)
    outputs = [output or "-", report, plot, summary, memberships, save_model, changes]
    check_outputs(outputs if world.is_root else [], inputs)
    check_names(report, plot)
    carry = holds_graph(output) or holds_graph(memberships)
    with loading_torch(settings.uses_network and machine.threads != 1 and not dry_run):
        graph = load_graph(edges, features, reading, observer, world=world, carry=carry)
    check_format(graph, output)
    check_format(graph, memberships)
    check_changes(graph, changes)

    def predicted(model: Model) -> Membership:
        from sbmcd.workflows.predict import predict

        if any(path == "-" or not Path(path).is_file() for path in (edges, *features) if path):
            raise InputError(
                "A model from 0.1.0 holds no answer, so the graph must be read twice, and a pipe "
                "cannot be. Give the graph as a file, or the earlier output in place of the model."
            )
        like = reading.or_like(model.directed, bool(model.sides))
        return predict(model, load_graph(edges, features, like, SILENT, model.encoding), machine)

    guide = UNGUIDED
    if known or match or update:
        from sbmcd.workflows.knowledge import load_guide

        guide = load_guide(
            graph, settings, predicted, observer, known, match, update, reading=reading
        )
    reading_seconds = time.perf_counter() - began
    if dry_run:
        leave(world)
        return

    with importing():
        from sbmcd.cli.compiling import announcing_compilation
        from sbmcd.compute.threads import on_machine
        from sbmcd.formats.model import write_model
        from sbmcd.workflows.fit import fit as fit_graph
        from sbmcd.workflows.summary import summarize

    with announcing_compilation(terminal):
        result = fit_graph(graph, settings, machine, observer, world=world, guide=guide)
    facts = {}
    if summary or report or plot or not quiet:
        with on_machine(machine, world), observer.stage("Summarising"):
            facts = summarize(graph, result, world.size)
        facts["seconds"] |= {"read": reading_seconds, "total": time.perf_counter() - began}
        facts["settings"] |= asdict(machine) | asdict(reading)
    if not leave(world):
        return
    with ExitStack() as drafts:
        if summary:
            text = json.dumps(facts, indent=2) + "\n"
            drafts.enter_context(atomic_output(summary)).write(text.encode())
        if save_model:
            write_model(result.model, drafts.enter_context(atomic_output(save_model)))
        write_communities(result.membership, graph, output, settings)

    # These come once the answer is safe, so that their failure cannot lose it.
    if memberships:
        write_communities(result.membership.softened(graph), graph, memberships, settings)
    if changes and guide.earlier:
        write_changes(Changes.between(guide.earlier, result.membership), graph, changes)
    if plot:
        write_plot(graph, result.membership, facts, plot)
    if report:
        command = command_line(
            edges, {"match": match, "known": known, "update": update}, settings, machine, reading
        )
        command += "".join(f" --features {shlex.quote(path)}" for path in features)
        title = "standard input" if (path := edges or features[0]) == "-" else Path(path).name
        write_report(
            graph, result, facts, report, title=title, command=command, notes=observer.notes
        )
    say(f"k = {result.membership.k}" if quiet else recap(facts))
