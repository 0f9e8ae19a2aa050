"""Finds and reads the weights in a table of edges."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_missing, is_number, read_numbers
from sbmcd.formats.tables.reader import SAMPLE
from sbmcd.formats.tables.rows import TextRows, matches
from sbmcd.formats.tables.table import Table, shown

WEIGHT_NAMES = "(edge)?weights?"
_PLUS, _MINUS = r"\+|pos(itive)?", r"[-\x{2212}\x{2013}]|neg(ative)?"
_SIGN = f"{_PLUS}|{_MINUS}"


def read_weights(
    table: Table,
    options: ReadOptions,
    ends: tuple[int, int],
    usual: Sequence[str] = (WEIGHT_NAMES,),
    default: float | None = None,
) -> tuple[np.ndarray | None, str]:
    """Each row's weight, if there are any, and where they come from in words.

    `usual` matches names of the weights' column, the surest first. An empty cell weighs `default`.
    A column `sign` gives the weights their signs, or stands in for them.
    """
    others = [index for index in table.data_columns if index not in ends]
    third = _first_filled(table, 2) if not table.header and others[:1] == [2] else None
    if options.unweighted:
        return None, "unweighted"
    sign = next((i for i in table.headed("sign") if i in others and _holds_signs(table, i)), None)
    if third and matches(third, r"\{.*\}").all():
        table = _dictionary_entries(table, options.weight)
        index = 0 if table.width else None
    elif options.weight is not None:
        index = table.find(options.weight, "--weight")
    elif third is not None:
        numeric = is_number(third).sum() > (~is_missing(third)).sum() / 2
        index = 2 if numeric or _are_signs(third) else None
    else:
        index = next((i for name in usual for i in table.headed(name) if i in others), sign)
    if index is None:
        unused = shown([table.name(index) for index in others if index < table.width])
        return None, f"unweighted (--weight could name {unused})" if unused else "unweighted"

    signs_alone = index == sign or _are_signs(_first_filled(table, index))
    weights = _read_signs(table, index) if signs_alone else read_numbers(table, index)
    if default is not None:
        weights = np.where(matches(table.column(index), ""), default, weights)
    remedy = "Correct it, or give --unweighted."
    table.refuse(~np.isfinite(weights), index, f"is not a finite number. {remedy}")
    if sign is None or sign == index:
        return weights, f"weighted by {table.name(index)}"
    signs = np.where(table.rows.holds(sign, ""), weights, _read_signs(table, sign))
    table.refuse(np.isnan(signs), sign, "is not +, - or a number. Correct it.")
    origin = f"weighted by {table.name(index)} and signed by {table.name(sign)}"
    return np.abs(weights) * np.sign(signs), origin


def refuse_weight(source: Source, options: ReadOptions) -> None:
    """For a format whose edges have nothing that could be named."""
    if options.weight is not None:
        raise source.error(f"its edges have no attribute '{options.weight}'. Leave out --weight.")


def _holds_signs(table: Table, index: int) -> bool:
    """A column may be a `sign` of another kind, such as the zodiac's."""
    cells = _first_filled(table, index)
    return bool((matches(cells, _SIGN) | is_number(cells)).any())


def _are_signs(cells: pa.Array) -> bool:
    """Among numbers, or alone, `-` is a missing cell."""
    return bool(matches(cells, _SIGN).all() and matches(cells, _PLUS).any())


def _read_signs(table: Table, index: int) -> np.ndarray:
    """1 for `+`, -1 for `-`, and any number as it is."""
    if np.isfinite(numbers := read_numbers(table, index)).all():
        return numbers
    cells = table.column(index)
    return np.select([matches(cells, _PLUS), matches(cells, _MINUS)], [1, -1], numbers)


def _first_filled(table: Table, index: int) -> pa.Array:
    """A sample of a column's cells that are not empty."""
    top = table.rows[:SAMPLE]
    cells = (table.rows if top.holds(index, "").any() else top).column(index)
    return cells.filter(pc.not_equal(cells, ""))[:SAMPLE]


def _dictionary_entries(table: Table, wanted: str | None) -> Table:
    """One entry of the dictionaries that NetworkX writes, as a table: 1 where a row lacks it."""
    name = wanted or "weight"
    pattern = rf"[{{ ]'{re.escape(name)}': (?:np\.\w+\()?'?(?P<value>[^,')}}]*)"
    values = pc.struct_field(pc.extract_regex(table.column(2), pattern), 0)
    if values.null_count == len(values):
        if wanted:
            raise table.source.error(f"no edge has an attribute '{wanted}'. Check --weight.")
        return replace(table, width=0)
    count = len(values)
    shape = np.arange(count), np.ones(count, int), table.rows.lines, table.rows.separator
    rows = TextRows(values.fill_null("1"), *shape)
    return Table(table.source, rows, 1, (name,))
