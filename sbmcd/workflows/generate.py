"""Generates a graph and writes it out."""

from dataclasses import asdict, replace
from pathlib import Path

from sbmcd.config.generate import GenerateOptions
from sbmcd.core.observer import SILENT, Observer
from sbmcd.formats.planted import check_folder, write_edges, write_folder
from sbmcd.synthetic.planted import generate


def write_generated(
    options: GenerateOptions, folder: Path | None, observer: Observer = SILENT
) -> None:
    """Everything into `folder`, or without one the edges to standard output."""
    if folder is None:
        options = replace(options, feature_dim=0)
    else:
        check_folder(folder)
    with observer.stage("Generating"):
        graph, planted = generate(options)
    if folder is None:
        write_edges(graph, None)
    else:
        parameters = asdict(options) | {"avg_degree": 2 * graph.edges / graph.nodes}
        with observer.stage("Writing"):
            write_folder(graph, planted, parameters, folder)
    observer.note(
        f"Generated {graph.nodes:,} nodes and {graph.edges:,} edges with k = {planted.k}"
        + (f", in {folder}." if folder else ".")
    )
