"""Turns a command's `Options` parameters into Typer flags."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Annotated, Any

import typer

from sbmcd.config.option import Options, flag


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` a flag for each field of each parameter that is an `Options` class."""
    groups: dict[str, type[Options]] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        kind = parameter.annotation
        if isinstance(kind, type) and issubclass(kind, Options):
            groups[parameter.name] = kind
            parameters.extend(_flags(kind))
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            given = {item.name: values.pop(item.name) for item in fields(group)}
            given = {k: ",".join(v) if isinstance(v, list) else v for k, v in given.items()}
            values[name] = group.create(**{k: v for k, v in given.items() if v is not None})
        command(**values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flags(group: type[Options]) -> Iterator[inspect.Parameter]:
    """Every flag defaults to None, so that a preset can tell which ones were given."""
    for item in fields(group):
        spec = item.metadata["spec"]
        kind: Any = list[str] if spec.metavar == "A,B" else item.type  # repeats of a list add up
        name = flag(item.name)
        switch = kind in (bool, bool | None)
        if switch and item.default is not False:
            name += f"/--no-{name[2:]}"
        choices = f" One of: {', '.join(spec.choices)}." if spec.choices else ""
        default = "" if switch or item.default is None else f" Default: {item.default}."
        declaration = typer.Option(
            name,
            help=spec.help + choices + default,
            metavar=spec.metavar or ("NAME" if spec.choices else None),
            rich_help_panel=spec.panel,
            show_default=False,
        )
        yield inspect.Parameter(
            item.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, declaration],
        )
