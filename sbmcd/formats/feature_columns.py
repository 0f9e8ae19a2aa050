"""Which columns of the feature tables count, and whether as numbers, categories or text."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.formats.joining import NodeTable, Place, flagged_columns
from sbmcd.formats.tables.numbers import DATE, is_missing, is_number, read_numbers, stored_numbers
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table, key, shown
from sbmcd.preprocess.table import Column, caseless, why_useless
from sbmcd.preprocess.words import is_text, vocabulary

_TRUE, _FALSE = "true|yes", "false|no"
_COUNTER = (
    r"|unnamed\d+|level0|no|nr|index|idx|(row|record|serial|seq|s[lr]?(?=no))(no|nr|num|number|id)?"
)
"""The keys of a row counter's usual names. That of `#` is empty."""
_NAMELESS = r"column \d+|X|\.\.\.\d+"
"""What sbmcd and R call a column that has no name."""


def choose_columns(
    tables: list[NodeTable],
    places: dict[str, list[Place]],
    ignored: set[Place],
    naming: set[Place],
    options: ReadOptions,
    encoding: dict[str, Any] | None,
) -> tuple[dict[str, Column], dict[str, list[str]]]:
    """The columns that a model asks for, or else all that are of use, and the words of any text.

    Those of `naming` count only if another flag lists them.
    """
    if encoding is not None:
        spelt = {caseless(name): name for name in places}
        rules = encoding["columns"]
        if absent := [rule["name"] for rule in rules if caseless(rule["name"]) not in spelt]:
            raise tables[0].table.source.error(
                f"the model was fitted on columns that are not here: {shown(absent)}. Add them."
            )
        found = ((spelt[caseless(rule["name"])], "fill" in rule) for rule in rules)
        words = {spelt[caseless(rule["name"])]: rule["words"] for rule in rules if "words" in rule}
        return {name: _stacked(places[name], numeric) for name, numeric in found}, words

    categorical = flagged_columns(tables, options.categorical, "--categorical")
    texts = flagged_columns(tables, options.text_columns, "--text-columns")
    described = flagged_columns(tables, options.describe, "--describe")
    usable = {(t, i) for t in tables for i in t.table.data_columns if i != t.id_column}
    usable -= ignored | (naming - texts - categorical - described)
    columns, words, aside = {}, {}, defaultdict(list)
    for name, parts in places.items():
        if not usable.issuperset(parts):
            continue
        chosen, text = not categorical.isdisjoint(parts), not texts.isdisjoint(parts)
        column = _stacked(parts, numeric=False if chosen or text else None)
        dated = isinstance(column, pa.Array) and matches(column.drop_null(), DATE).all()
        shown_only = not described.isdisjoint(parts)
        if dated and shown_only and not chosen:
            column = _recurring(column)
        reason = why_useless(column)
        reason = "dates" if dated and reason != "constant" else reason
        if isinstance(column, np.ndarray) and _counts_rows(name, column):
            reason = "row numbers"
        elif text or (isinstance(column, pa.Array) and not chosen and is_text(name, column)):
            words[name] = vocabulary(column)
            reason = None if words[name] else "text without telling words"
        wanted = chosen or (shown_only and name not in words)
        if reason == "constant" or (reason and not wanted):
            aside[parts[0][0], reason].append(name)
        else:
            columns[name] = column
    for (own, reason), names in aside.items():
        own.table.source.note(f"set aside as {reason}: {shown(names)}.")
    return columns, words


def _recurring(dates: pa.Array) -> pa.Array:
    """Dates that few nodes share say nothing of a community, but their years may."""
    years = pc.struct_field(pc.extract_regex(dates, r"(?P<year>\d{4})"), 0)
    return years if why_useless(dates) and not why_useless(years) else dates


def _counts_rows(name: str, values: np.ndarray) -> bool:
    """Distinct integers under a counter's name, or consecutive ones under none, in any order."""
    named, nameless = re.fullmatch(_COUNTER, key(name)), re.fullmatch(_NAMELESS, name)
    if len(values) < 3 or not (named or nameless) or (values % 1).any():
        return False
    consecutive = len(values) > 4 and np.ptp(values) == len(values) - 1
    return len(np.unique(values)) == len(values) and bool(named or consecutive)


def _stacked(parts: list[Place], numeric: bool | None) -> Column:
    """One column from those of several tables, end to end."""
    columns = [_typed(own.table, index, numeric) for own, index in parts]
    if len(columns) == 1:
        return columns[0]
    if all(isinstance(column, np.ndarray) for column in columns):
        return np.concatenate(columns)
    return pa.concat_arrays([_typed(own.table, index, numeric=False) for own, index in parts])


def _typed(table: Table, index: int, numeric: bool | None) -> Column:
    """A column as numbers or as categories. Unless told, numbers are what nearly all cells hold."""
    if numeric is not False and (values := _plain_numbers(table, index)) is not None:
        return values
    cells = table.column(index)
    missing = is_missing(cells)
    if numeric is not False and (matches(cells, f"{_TRUE}|{_FALSE}") | missing).all():
        return np.where(missing, np.nan, matches(cells, _TRUE))
    if numeric is None:
        numeric = is_number(cells).sum() >= 0.75 * (~missing).sum()
    if not numeric:
        return pc.if_else(pa.array(missing), None, cells)
    values = read_numbers(table, index)
    table.refuse(
        ~np.isfinite(values) & ~missing,
        index,
        "is not a finite number like the rest of that column. "
        "Correct or empty it, or name the column in --categorical or --ignore-columns.",
    )
    return values


def _plain_numbers(table: Table, index: int) -> np.ndarray | None:
    """The quick way through a wide table of clean numbers."""
    if (values := stored_numbers(table, index)) is None:
        try:
            table.rows[:10].column(index).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        values = read_numbers(table, index)
    return values if np.isfinite(values).all() else None
