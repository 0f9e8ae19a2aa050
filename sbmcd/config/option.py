"""Declares an option once, for the command line, the Python API and validation."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, Self

from sbmcd.errors import InputError


@dataclass(frozen=True)
class Spec:
    """An option's help and range. `above` is an open bound, and `low` and `high` are closed."""

    help: str
    panel: str | None = None
    metavar: str | None = None
    choices: Collection[str] = ()
    low: float | None = None
    high: float | None = None
    above: float | None = None

    def unmet(self, value: Any) -> str | None:
        """The requirement that `value` fails, if any."""
        if self.choices and value not in self.choices:
            return f"one of {', '.join(self.choices)}"
        if isinstance(value, float) and not math.isfinite(value):
            return "a finite number"
        if self.low is not None and value < self.low:
            return f"at least {self.low}"
        if self.high is not None and value > self.high:
            return f"at most {self.high}"
        if self.above is not None and value <= self.above:
            return f"above {self.above}"
        return None


def option(default: Any, help: str, **spec: Any) -> Any:
    """A field of an `Options` class; `spec` takes the fields of `Spec`."""
    return field(default=default, metadata={"spec": Spec(help, **spec)})


def flag(name: str) -> str:
    """The command-line spelling of an option."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A group of options that checks its own ranges."""

    @classmethod
    def create(cls, **given: Any) -> Self:
        """Build from the options that the user gave. A class with presets fills in the rest."""
        return cls(**given)

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is not None and (need := item.metadata["spec"].unmet(value)):
                raise InputError(f"{flag(item.name)} must be {need}, not {value}.")
