"""The arguments that several commands share."""

from typing import Annotated, Any

import typer


def file_option(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=help)


ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A file from fit --save-model.")]
Edges = Annotated[
    str | None,
    typer.Argument(metavar="EDGES", help="An edge list or graph file; - for standard input."),
]
Features = Annotated[
    list[str] | None,
    typer.Option(
        "--features", metavar="FILE", help="A table or matrix of node features. May be repeated."
    ),
]
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Where the assignments go: .tsv, .csv, .json, .parquet, .xlsx, .graphml or .gexf. "
        "Default: standard output.",
    ),
]
Memberships = Annotated[
    str | None,
    typer.Option(
        "--memberships",
        metavar="FILE",
        help="Write each node's probability of each likely community, in any format of --output.",
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Say only how many communities.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Read the files, say what they hold, and stop.")
]
