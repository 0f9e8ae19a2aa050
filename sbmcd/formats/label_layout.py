"""Guesses how a file lists communities: by line or as a table, and in which columns."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from sbmcd.core.ids import composed
from sbmcd.formats.nodes import ID_NAMES, names_ids
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_number
from sbmcd.formats.tables.reader import SAMPLE, Expected, counts_up, words_above_numbers
from sbmcd.formats.tables.rows import TextRows, matches
from sbmcd.formats.tables.table import Table, key, shown

_LABEL_NAMES = (
    "(community|cluster|class|group|block|module|partition|truth|category)(id|name)?",
    "modularityclass|membership|groundtruth|gt",
    "labels?",
)
_FLAG = "--truth-column"


def expected_table(column: str | None) -> Expected:
    def familiar(cells: list[str]) -> bool:
        if column and not column.lstrip("-").isdigit():
            return key(column) in map(key, cells)
        return names_ids(cells)

    return Expected(familiar, _has_header, ("communities", "labels", "nodes"))


def lists_nodes_communities(rows: TextRows) -> bool:
    """The LFR benchmark's layout: nodes 1, 2, 3..., each followed by one community or more."""
    ragged = len(rows) > 4 and 2 == rows.counts.min() < rows.counts.max()
    numbered = ragged and counts_up(rows.column(0).to_pylist())
    return numbered and bool(matches(rows.tail(1)[1], "[0-9]+").all())


def lists_members(source: Source, rows: TextRows) -> bool:
    """Whether lines are communities. Rows of a table are all as long, and their labels repeat."""
    top = [rows.row(index) for index in range(min(len(rows), 5))]
    if ".cmty" in source.name or not top:
        return bool(top)
    if any(map(names_ids, top)) or not top[0][0]:
        return False
    sample = rows[:SAMPLE]
    long = np.bincount(sample.tail(0)[0]) > 2
    if long.mean() < 0.1 or (len(sample) > 4 and not long[1:].any()):
        return False
    if len(set(sample.counts)) > 1:
        return not _is_damaged_table(sample)
    for index in range(1, min(sample.counts[0], SAMPLE)):
        cells = [cell for cell in sample.column(index).to_pylist() if cell]
        if len(set(cells)) < 0.7 * len(cells):
            return False
    return not matches(sample.tail(1)[1], r"\d*\.\d+").any()


def _is_damaged_table(rows: TextRows) -> bool:
    """Confidences in the third column, or words after numbered nodes, are not more members."""
    worded = is_number(rows.column(0)).all() and not is_number(rows.column(1)).any()
    return bool(worded or matches(rows.column(2), r"0\.\d+").any())


def _has_header(table: Table) -> bool:
    """A header has usual names, words above numbers, or the only label that never recurs."""
    first = table.rows.row(0)[: table.width]
    if not first[0]:
        return True
    outer = (composed(table.rows[1:].column(index)) for index in (0, table.width - 1))
    below = [Counter(cells.to_pylist()) for cells in outer]
    if first[0] in below[0] or first[-1] in below[1]:
        return False
    if _label_columns(replace(table, header=tuple(first))):
        return True
    if (contrast := words_above_numbers(table)) is not None:
        return contrast
    alone = len(table) > 4 and any(min(counts.values()) > 1 for counts in below)
    if alone:
        table.source.note(
            f"took '{shown(first)}' for column names{table.source.layout.see('header')}"
        )
    return alone


def id_column(table: Table) -> int:
    if named := [index for pattern in ID_NAMES for index in table.headed(pattern)]:
        return named[0]
    columns = [index for index in table.data_columns if index not in _label_columns(table)]
    if len(table.data_columns) < 2 or not columns:
        return 0
    if table.header and len(columns) == 2:  # nodes outnumber communities
        first, second = (len(table.column(index).unique()) for index in columns)
        return columns[second == len(table) >= 2 * first]
    return columns[0]


def _label_columns(table: Table) -> list[int]:
    return [index for pattern in _LABEL_NAMES for index in table.headed(pattern)]


def label_column(table: Table, ids: int, column: str | None) -> int:
    """The column asked for, else the one beside `ids` that groups the nodes."""
    if re.fullmatch(r"level_\d+", column or "") and not table.headed(key(column or "")):
        levels = len(table.headed(r"level\d+"))
        has = f"The levels are 1 to {levels}." if levels else "fit --hierarchy writes the levels."
        raise table.source.error(f"there is no column {column}. {has}")
    if column is not None:
        return table.find(column, _FLAG)
    others = [index for index in table.data_columns if index != ids]
    if not others:
        raise table.source.error("expected a node and its community on each row. Add a column.")
    index = _guess_label_column(table, others)
    if len(others) > 1 and table.name(index) != "community":
        table.source.note(
            f"communities from {table.name(index)}{table.source.layout.see('column')}"
        )
    return index


def _guess_label_column(table: Table, others: list[int]) -> int:
    def groups_nodes(index: int) -> bool:
        return 1 < len(table.column(index).unique()) < len(table)

    named = [index for index in _label_columns(table) if index in others]
    if len(others) == 1 or (named and key(table.name(named[0])) != "label"):
        return (named or others)[0]
    if not table.header:  # `node label confidence`, or `node features... label`
        return others[0] if len(others) == 2 else others[-1]
    grouping = [index for index in named if groups_nodes(index)] or [*filter(groups_nodes, others)]
    if len(grouping) == 1:
        return grouping[0]
    remedy = "Rename" if table.source.layout.prefix is None else f"Give {_FLAG}"
    names = shown([table.name(index) for index in others], 40)
    raise table.source.error(f"no column is headed community. {remedy} one of: {names}.")
