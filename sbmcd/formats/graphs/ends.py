"""Which columns of a table hold the two ends of each edge."""

import re

from sbmcd.config.reading import ReadOptions
from sbmcd.formats.graphs.end_checks import check_ends
from sbmcd.formats.graphs.weights import WEIGHT_NAMES
from sbmcd.formats.tables.table import Table, key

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
        (".*interactora", ".*interactorb"),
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


def konect_kind(table: Table) -> str | None:
    """What the first line of a KONECT file calls its graph. The ends come first there."""
    found = re.match(r"%\s*(a?sym\b|bip(?=\s+\w+$))", "".join(table.rows.preamble[:1]))
    return found[1] if found else None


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
    if given == [None, None] and len(spare) > 2 and konect_kind(table) is None:
        check_ends(table, list(named or spare))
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
