"""Which columns of a table hold the two ends of each edge."""

import re

from sbmcd.config.reading import ReadOptions
from sbmcd.formats.graphs.weights import WEIGHT_NAMES
from sbmcd.formats.tables.numbers import is_number
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table, key, shown

_ROLE = r"(node|vertex|user|ip|host|addr|address)?(id|name)?"
_ENDS = [
    (first + _ROLE, second + _ROLE)
    for first, second in (
        ("source", "target"),
        ("(source|src|origin)", "(destination|dest|dst|tgt|trg)"),
        ("from", "to"),
        ("sender", "(receiver|recipient)"),
        ("start(?=.)", "end(?=.)"),
        ("idorigh", "idresph"),
    )
]


def names_ends(cells: list[str], asked: set[str]) -> bool:
    """Whether a row is a header, with usual names for the ends or with all that were asked for."""
    keys = [key(cell) for cell in cells]
    return bool(asked and asked <= set(keys)) or _named_ends(keys) is not None


def asked_names(*columns: str | None) -> set[str]:
    """The keys of the columns that flags give by name rather than by number."""
    return {key(name) for name in columns if name and not key(name).isdigit()}


def _named_ends(keys: list[str]) -> tuple[int, int] | None:
    for patterns in _ENDS:
        found = [[i for i, name in enumerate(keys) if re.fullmatch(end, name)] for end in patterns]
        if all(found):
            return found[0][0], found[1][0]
    return None


def find_ends(table: Table, options: ReadOptions) -> tuple[int, int]:
    """The columns asked for, else those with familiar names, else the first two."""
    given = [
        None if name is None else table.find(name, flag)
        for name, flag in ((options.source, "--source"), (options.target, "--target"))
    ]
    named = _named_ends([key(name) for name in table.header or ()])
    not_ends = table.headed(WEIGHT_NAMES) + (table.headed("(edge)?id") if table.width > 2 else [])
    if options.weight and table.header:
        not_ends.append(table.find(options.weight, "--weight"))
    columns = table.data_columns if len(table.data_columns) > 1 else range(table.width)
    spare = [index for index in columns if index not in not_ends]
    if len(spare) < 2:
        spare = list(columns)
    if given == [None, None] and len(spare) > 2:
        _check_guess(table, list(named or spare[:3]))
    for side in (0, 1):
        if given[side] is None:
            choices = [named[side], *named] if named else spare
            given[side] = next((index for index in choices if index not in given), None)
    first, second = given
    if first is None or second is None:
        raise table.error(
            0,
            "an edge needs two columns, but there is one. "
            "If the fields have an unusual separator, give --separator.",
        )
    if first == second:
        raise table.source.error("--source and --target name the same column. Give two columns.")
    return first, second


def _check_guess(table: Table, columns: list[int]) -> None:
    """Refuse to take a log's times or a triple's verbs for nodes, because they come early."""
    sample = table.rows[:5000]
    cells = [sample.column(index).unique() for index in columns]
    remedy = f"Give --source and --target from: {shown(table.names, 40)}."
    for index, values in zip(columns[:2], cells, strict=False):
        timed = index in table.headed("ts|time|timestamp|date|datetime")
        if timed or matches(values, r"\d{4}-\d\d-\d\d([ t]\d\d:.*)?").all():
            raise table.source.error(f"{table.name(index)} holds times, not nodes. {remedy}")
    if len(cells) < 3:
        return
    first, second, third = (set(values.to_pylist()) for values in cells)
    could_be_weights = len(third) <= 10 and is_number(cells[2]).all()
    shared = max(len(third & first), len(third & second))
    if first.isdisjoint(second) and shared > len(third) / 3 and not could_be_weights:
        raise table.source.error(
            f"{table.name(columns[2])} shares ids with an earlier column, "
            f"but the first two share none. {remedy}"
        )
