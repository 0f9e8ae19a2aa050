"""The one table reader: finds the table among a file's rows, and its header."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import Source
from sbmcd.formats.tables.delimited import read_rows
from sbmcd.formats.tables.numbers import is_missing, is_number
from sbmcd.formats.tables.rows import TEXT, TextRows
from sbmcd.formats.tables.spreadsheet import read_sheet
from sbmcd.formats.tables.table import Table, shown
from sbmcd.formats.tables.typed import read_arrow, read_json

MAX_TITLES = 30
SAMPLE = 200
"""How many rows a guess looks at."""


@dataclass(frozen=True)
class Expected:
    """What tells the header of one kind of table."""

    familiar: Callable[[list[str]], bool]
    """Whether these cells are the names that such a table usually has."""
    has_header: Callable[[Table], bool]
    """Whether an unfamiliar first row is a header. It gets the table with that row in it."""
    sheets: Collection[str] = ()
    """The usual names of its worksheet."""
    numbered: bool = False
    """Whether a data frame's row numbers may be its ids, where its names are unfamiliar."""


def read_table(source: Source, expected: Expected) -> Table:
    if source.format == "json":
        return _checked(read_json(source))
    if source.format == "parquet":
        table = read_arrow(source, lambda names: expected.numbered and not expected.familiar(names))
        return _checked(table)
    if source.format == "xlsx":
        return find_table(source, read_sheet(source, expected.sheets), expected)
    return find_table(source, read_rows(source), expected)


def find_table(source: Source, rows: TextRows, expected: Expected) -> Table:
    """Set titles and the header apart, and check that the other rows fit."""
    if not len(rows):
        raise source.empty()
    if source.layout.skip_rows is None:
        rows = _without_titles(source, rows, expected)
    while not rows.row(0)[0] and rows[1:].holds(0, "").all():
        rows = rows.by_row()
        rows = replace(rows, starts=rows.starts + 1, counts=rows.counts - 1)  # an empty margin
    header, rows = _take_header(Table(source, rows, _usual_width(rows)), expected)
    if header is None:
        width = _usual_width(rows) if rows.separator else int(rows.counts.max())
        return _checked(Table(source, rows, width))
    repeated = rows.holds(0, header[0])
    for index in np.flatnonzero(repeated).tolist():
        repeated[index] = _trimmed(rows.row(index)) == header
    if repeated.any():
        source.note(f"repeats of the header skipped: {repeated.sum():,}.")
        rows = rows[~repeated]
    return _checked(Table(source, rows, len(header), tuple(header)))


def words_above_numbers(table: Table) -> bool | None:
    """Whether the first row has words where the others have numbers; None without such columns."""
    rows = table.rows[:SAMPLE]
    columns = range(min(table.width, SAMPLE))
    cells = pa.concat_arrays([rows.column(index) for index in columns])
    number = is_number(cells).reshape(len(columns), -1)
    word = ~number & ~is_missing(cells).reshape(number.shape)
    numeric = number[:, 1:].any(axis=1) & (word[:, 1:].sum(axis=1) <= len(rows) / 10)
    return bool(word[numeric, 0].any()) if numeric.any() else None


def counts_up(cells: list[str]) -> bool:
    """Whether cells are consecutive integers, like years or pandas's default column names."""
    first = int(cells[0]) if cells and re.fullmatch("[0-9]{1,4}", cells[0]) else 0
    return cells == [str(first + step) for step in range(len(cells))]


def _take_header(table: Table, expected: Expected) -> tuple[list[str] | None, TextRows]:
    rows, given = table.rows, table.source.layout.header
    first = _trimmed(rows.row(0))
    if given is False:
        return None, rows
    if _heads_row_names(rows):
        return ["", *first], rows[1:]
    if expected.familiar(first):
        return first, rows[1:]
    if commented := _commented_header(rows, expected):
        return commented, rows
    return (first, rows[1:]) if given or expected.has_header(table) else (None, rows)


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _usual_width(rows: TextRows) -> int:
    """The commonest length of a row, less any columns at the end that are empty throughout."""
    sample = rows[-SAMPLE:] if len(rows) < 2 * SAMPLE else rows[SAMPLE : 2 * SAMPLE]
    tally = np.bincount(sample.counts)
    width = int(tally[2:].argmax()) + 2 if tally[2:].any() else 1
    while width > 1 and not len(sample.tail(width - 1)[1]) and not len(rows.tail(width - 1)[1]):
        width -= 1
    return width


def _heads_row_names(rows: TextRows) -> bool:
    """R's `write.table` gives no name to its first column, which holds the rows' names."""
    body = rows[1:SAMPLE]
    return bool(
        len(body) > 1
        and rows.lines[1] == rows.lines[0] + 1
        and (body.counts == rows.counts[0] + 1).all()
        and len(body.tail(rows.counts[0])[1]) > 0
        and len(rows[1:].column(0).unique()) == len(rows) - 1
        and (rows.separator != "," or counts_up(body.column(0).to_pylist()))  # not a decimal comma
        and not is_number(rows[:1].tail(0)[1]).all()
        and not pc.any(pc.is_in(rows[:1].tail(0)[1], body.tail(0)[1])).as_py()
    )


def _without_titles(source: Source, rows: TextRows, expected: Expected) -> TextRows:
    """Skip the rows of words above a familiar header, or those that do not fit the table."""
    width = _usual_width(rows)
    top = [_trimmed(rows.row(index)) for index in range(min(len(rows) - 1, MAX_TITLES + 1))]
    starts = [next(filter(None, row)) for row in top]

    def is_data(index: int, after: int) -> bool:
        first = pa.array(starts[index : index + 1], TEXT)
        recurs = first[0] in rows[after + 1 : after + SAMPLE].tail(0)[1]
        return recurs or bool(is_number(first)[0])

    def misfits(index: int) -> bool:
        row = top[index]
        if (len(row) == width and not row[0]) or _heads_row_names(rows[index:]):
            return False  # the header of a table with row names
        if rows.separator == " " and len(row) != width:
            return True
        return sum(map(bool, row)) == 1 < width or starts[index].endswith(":")

    headers = (i for i, row in enumerate(top) if expected.familiar(row) and not misfits(i))
    count = next(headers, None)
    if count is None or any(is_data(index, count) for index in range(count)):
        fitting = (i for i in range(len(top)) if not misfits(i) or is_data(i, i + 1))
        count = next(fitting, len(top))
    if count:
        source.note(
            f"skipped the title above line {rows.lines[count]}, '{shown(_trimmed(rows.row(0)))}'"
            + source.layout.see("skip-rows")
        )
    return rows[count:]


def _commented_header(rows: TextRows, expected: Expected) -> list[str] | None:
    """Column names in a comment: Zeek's `#fields`, or `# source target` just above the rows."""
    separator = None if rows.separator == " " else rows.separator
    for line in rows.preamble:
        if line.startswith("#fields"):
            return line.split(separator)[1:]
    if not rows.preamble:
        return None
    names = [name.strip() for name in rows.preamble[-1].lstrip("#%").split(separator)]
    telling = names if separator else names[:2]
    return names if len(names) == rows.counts[0] and expected.familiar(telling) else None


def _checked(table: Table) -> Table:
    rows, width = table.rows, table.width
    if not len(rows):
        raise table.source.empty()
    if rows.separator is None:  # a worksheet omits empty cells, and may have notes at the side
        return table
    bad = rows.counts < width
    longer = np.flatnonzero(rows.counts > width)
    bad[longer[rows[longer].tail(width)[0]]] = True
    if bad.any():
        row = int(bad.argmax())
        raise table.error(
            row,
            f"expected {width} fields but found {rows.counts[row]}: '{shown(rows.row(row))}'. "
            "Correct or delete the line, or quote any field that contains the separator"
            + table.source.layout.see("separator"),
        )
    return table
