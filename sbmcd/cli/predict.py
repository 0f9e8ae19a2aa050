"""`sbmcd predict`."""

from sbmcd.cli.arguments import DryRun, Edges, Features, Memberships, ModelPath, Output, Quiet
from sbmcd.cli.console import Terminal, say
from sbmcd.cli.launch import join, leave
from sbmcd.cli.startup import importing
from sbmcd.config.fit import Machine
from sbmcd.config.reading import ReadOptions
from sbmcd.core.observer import SILENT


def predict(
    *,
    model_path: ModelPath,
    edges: Edges = None,
    features: Features = None,
    output: Output = None,
    memberships: Memberships = None,
    dry_run: DryRun = False,
    quiet: Quiet = False,
    machine: Machine,
    reading: ReadOptions,
) -> None:
    """Assign nodes to a saved model's communities, without training.

    \b
    sbmcd predict model.sbmcd next-week.csv -o communities.csv
    sbmcd predict model.sbmcd edges.csv --features nodes.csv --memberships soft.tsv
    """
    from sbmcd.formats.model import read_model
    from sbmcd.formats.output import check_outputs
    from sbmcd.formats.source import check_one_stdin
    from sbmcd.formats.writers import check_format, holds_graph
    from sbmcd.report.files import write_communities
    from sbmcd.workflows.load import load_graph

    inputs = [model_path, edges, *(features or ())]
    check_one_stdin(*inputs)
    world = join(*inputs)
    observer = Terminal() if world.is_root and (dry_run or not quiet) else SILENT
    check_outputs([output or "-", memberships] if world.is_root else [], inputs)
    model = read_model(model_path)
    reading = reading.or_like(model.directed, bool(model.sides))
    carry = holds_graph(output) or holds_graph(memberships)
    graph = load_graph(edges, features, reading, observer, model.encoding, world, carry)
    check_format(graph, output)
    check_format(graph, memberships)
    if dry_run:
        leave(world)
        return

    with importing():
        from sbmcd.cli.compiling import announcing_compilation
        from sbmcd.workflows.predict import predict as predict_graph

    with announcing_compilation(observer):
        membership = predict_graph(model, graph, machine, observer, world)
    if not leave(world):
        return
    write_communities(membership, graph, output, model.settings)
    if memberships:
        write_communities(membership.softened(graph), graph, memberships, model.settings)
    say(f"k = {membership.k}")
