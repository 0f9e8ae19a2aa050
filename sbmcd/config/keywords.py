"""Options from Python keywords, whose types no command line has checked."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args

from sbmcd.config.option import Options
from sbmcd.errors import InputError


def from_keywords[Group: Options](group: type[Group], keywords: Mapping[str, Any]) -> Group:
    """None stands for the default. NumPy's scalars count as Python's, and integers as floats."""
    kinds: dict[str, Any] = {item.name: item.type for item in fields(group)}
    given = {}
    for name, value in keywords.items():
        if name not in kinds:
            raise InputError(f"There is no option '{name}'. Choose from: {', '.join(kinds)}.")
        if value is None:
            continue
        value = value.item() if getattr(value, "shape", None) == () else value
        if type(value) is int and issubclass(float, kinds[name]):
            value = float(value)
        if not isinstance(value, kinds[name]):
            kind = (get_args(kinds[name]) or [kinds[name]])[0]
            raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}.")
        given[name] = value
    return group.create(**given)
