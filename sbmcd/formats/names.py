"""Finds what to call the nodes."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.attributes import NodeColumns
from sbmcd.core.observer import Observer
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.formats.attributes import aligned
from sbmcd.formats.tables.numbers import is_number
from sbmcd.formats.tables.table import key, shown

_USUAL = (
    "(node|vertex|display|full|preferred)?name",
    "(node|vertex)?label",
    "title",
    "(screen|user|gene)name|(gene)?symbol|handle|caption",
)
"""What a column of names is usually called, the surest first."""
_SAMPLE = 1000

_Place = tuple[NodeColumns, int]


def find_names(
    parts: Sequence[NodeColumns], ids: pa.Array, wanted: str | None, observer: Observer
) -> pa.Array | None:
    """A name or a null for each of `ids`. The first column that has one for a node gives it."""
    _check(parts, wanted)
    asked = naming_columns(parts, wanted)
    if wanted and not asked:
        return None
    others = [part for part in parts if all(part is not own for own, _ in asked)]
    names = pa.nulls(len(ids), pa.string())
    for part, index in [*asked, *_usual(others)]:
        more = pc.coalesce(names, aligned(part, index, ids))
        if more.null_count < names.null_count and index != part.id_column:
            column = part.columns.names[index]
            observer.note(f"{part.origin}: names from {column} (see --name-column).")
        names = more
    return None if names.null_count == len(ids) else names


def naming_columns(parts: Sequence[NodeColumns], wanted: str | None) -> list[_Place]:
    """Those of these parts' columns that --name-column gives."""
    return [place for name in _asked(parts, wanted) for place in _called(parts, name)]


def _asked(parts: Sequence[NodeColumns], wanted: str | None) -> list[str]:
    """Nothing for `none`. Commas part several columns, as the two sides of a graph may need."""
    if wanted and _called(parts, wanted):
        return [wanted]
    return [*map(str.strip, wanted.split(","))] if wanted and wanted.lower() != "none" else []


def _check(parts: Sequence[NodeColumns], wanted: str | None) -> None:
    for name in _asked(parts, wanted):
        if not _called(parts, name):
            known = [each for part in parts for each in part.columns.names]
            raise InputError(
                f"There is no column '{name}' for --name-column. "
                + (
                    f"Give one of: {shown(list(dict.fromkeys(known)), 40)}."
                    if known
                    else "Give the table that has the names with --features."
                )
            )


def _called(parts: Sequence[NodeColumns], wanted: str) -> list[_Place]:
    """By name, else by number: 1 is the first and -1 the last. Tables come before graph files."""
    for same in (str, key):
        found = [
            (part, index)
            for part in parts
            for index, name in enumerate(part.columns.names)
            if same(name) == same(wanted) != ""
        ]
        if found:
            return found
    number = int(wanted) if re.fullmatch("-?[0-9]{1,9}", wanted) else 0
    fitting = (part for part in parts[:1] if 0 < abs(number) <= len(part.columns.names))
    return [(part, (number - (number > 0)) % len(part.columns.names)) for part in fitting]


def _usual(parts: Sequence[NodeColumns]) -> Iterator[_Place]:
    """At most one column of each part."""
    for part in parts:
        keys = [key(name) for name in part.columns.names]
        headed = (
            index
            for pattern in _USUAL
            for index, name in enumerate(keys)
            if re.fullmatch(pattern, name)
        )
        for index in headed:
            if index == part.id_column:
                if not is_number(plain(part.ids[:_SAMPLE])).all():
                    break  # The ids are the names, so a `title` beside them is something else.
            elif _are_names(part.columns.read(index).cast(pa.string()), plain(part.ids)):
                yield part, index
                break


def _are_names(cells: pa.Array, ids: pa.Array) -> bool:
    """A `label` whose values recur is a class, and one of numbers says no more than an id."""
    filled = cells.filter(pc.not_equal(cells, ""))
    if 3 * len(filled.unique()) <= 2 * len(filled) or cells.equals(ids):
        return False
    return not is_number(filled[:_SAMPLE]).all()
