"""The `sbmcd` program: its commands, and how it ends."""

import atexit
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from sbmcd import __version__
from sbmcd.cli.compare import compare
from sbmcd.cli.console import say
from sbmcd.cli.evaluate import evaluate
from sbmcd.cli.fit import fit
from sbmcd.cli.generate import generate
from sbmcd.cli.launch import check_command
from sbmcd.cli.links import links
from sbmcd.cli.options import with_options
from sbmcd.cli.predict import predict
from sbmcd.cli.startup import spare_last_collection, tune_libraries
from sbmcd.errors import SbmcdError


class _BareSwitches:
    """Keeps Typer from listing a switch as if it took a value, `<bool>`."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if isinstance(parameter, TyperOption) and parameter.is_flag:
                parameter.metavar = ""
        return parameters


class _Program(_BareSwitches, TyperGroup):
    pass


class _Command(_BareSwitches, TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        check_command(self.name)
        return super().invoke(ctx)


app = typer.Typer(
    cls=_Program,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("fit", cls=_Command)(with_options(fit))
app.command("predict", cls=_Command)(with_options(predict))
app.command("links", cls=_Command)(with_options(links))
app.command("eval", cls=_Command)(with_options(evaluate))
app.command("generate", cls=_Command)(with_options(generate))
app.command("compare", cls=_Command)(with_options(compare))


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
    tune_libraries()
    atexit.register(spare_last_collection)
    try:
        app(prog_name="sbmcd")
    except SbmcdError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except MemoryError:
        say("error: out of memory.")
        sys.exit(1)
