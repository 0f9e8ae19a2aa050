"""The `sbmcd` program: its commands, and how it ends."""

import sys
from typing import Annotated

import typer

from sbmcd import __version__
from sbmcd.cli.compare import compare
from sbmcd.cli.console import say
from sbmcd.cli.evaluate import evaluate
from sbmcd.cli.fit import fit
from sbmcd.cli.generate import generate
from sbmcd.cli.links import links
from sbmcd.cli.options import with_options
from sbmcd.cli.predict import predict
from sbmcd.errors import SbmcdError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("fit")(with_options(fit))
app.command("predict")(with_options(predict))
app.command("links")(with_options(links))
app.command("eval")(with_options(evaluate))
app.command("generate")(with_options(generate))
app.command("compare")(with_options(compare))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sbmcd {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find communities in graphs.

    \b
    sbmcd fit edges.csv -o communities.csv --report report.html
    sbmcd fit edges.csv --features nodes.csv --save-model model.sbmcd
    sbmcd predict model.sbmcd new-edges.csv --features new-nodes.csv
    sbmcd eval communities.csv known-groups.csv
    sbmcd generate --k 8 | sbmcd fit -
    """


def main() -> None:
    try:
        app(prog_name="sbmcd")
    except SbmcdError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except MemoryError:
        say("error: out of memory.")
        sys.exit(1)
