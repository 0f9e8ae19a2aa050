"""`sbmcd generate`."""

from pathlib import Path
from typing import Annotated

import typer

from sbmcd.cli.console import Terminal
from sbmcd.config.generate import GenerateOptions


def generate(
    options: GenerateOptions,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="DIR",
            help="Write the edges, labels, features and parameters here; else print the edges.",
        ),
    ] = None,
) -> None:
    """Make a graph with planted communities.

    \b
    sbmcd generate --k 16 -o planted
    sbmcd generate --k 8 --nodes 5000 --mixing 0.5 --overlap 0.2 -o harder
    sbmcd generate --k 8 | sbmcd fit -
    """
    from sbmcd.workflows.generate import write_generated

    write_generated(options, output, Terminal())
