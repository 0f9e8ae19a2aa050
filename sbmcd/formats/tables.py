"""The one table reader: finds the table among a file's rows, and its header."""

import io
import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.delimited import read_rows
from sbmcd.formats.numbers import is_missing, is_number
from sbmcd.formats.rows import PADDING, TEXT, Rows, mask
from sbmcd.formats.source import Source
from sbmcd.formats.spreadsheet import read_sheet
from sbmcd.formats.table import Table, shown

FORMATS = ("text", "xlsx", "parquet", "json")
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


def read_table(source: Source, expected: Expected) -> Table:
    if source.format == "parquet":
        table = _read_parquet(source)
    elif source.format == "json":
        table = _read_json(source)
    elif source.format == "xlsx":
        table = find_table(source, read_sheet(source, expected.sheets), expected)
    else:
        table = find_table(source, read_rows(source), expected)
    if not len(table):
        raise source.error("there are no rows of data. Check the step that wrote it.")
    return table


def find_table(source: Source, rows: Rows, expected: Expected) -> Table:
    """Set titles and the header apart, and check that the other rows fit."""
    if not len(rows):
        return Table(source, rows, 0)
    if source.layout.skip_rows is None:
        rows = _without_titles(source, rows, expected)
    header, rows = _take_header(Table(source, rows, _usual_width(rows)), expected)
    if header is None:
        return _checked(Table(source, rows, _usual_width(rows)))
    repeated = mask(pc.equal(rows.column(0), header[0]))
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
    cells = pa.concat_arrays([rows.column(index) for index in columns] or [rows.cells[:0]])
    number = is_number(cells).reshape(len(columns), -1)
    word = ~number & ~is_missing(cells).reshape(number.shape)
    numeric = number[:, 1:].any(axis=1) & (word[:, 1:].mean(axis=1) <= 0.1) if len(rows) > 1 else []
    return bool(word[numeric, 0].any()) if any(numeric) else None


def counts_up(cells: list[str]) -> bool:
    """Whether cells are consecutive integers, like years or pandas's default column names."""
    first = int(cells[0]) if cells and re.fullmatch("[0-9]{1,4}", cells[0]) else 0
    return cells == [str(first + step) for step in range(len(cells))]


def _take_header(table: Table, expected: Expected) -> tuple[list[str] | None, Rows]:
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


def _usual_width(rows: Rows) -> int:
    """The commonest length of a row, less any columns at the end that are empty throughout."""
    sample = rows[-SAMPLE:] if len(rows) < 2 * SAMPLE else rows[SAMPLE : 2 * SAMPLE]
    width = int(np.bincount(sample.counts).argmax())
    rows = rows[rows.counts == width] if not sample.row(-1)[-1] else sample[:0]
    while len(rows) and width > 1 and not len(rows.tail(width - 1)[1]):
        width -= 1
    return width


def _heads_row_names(rows: Rows) -> bool:
    """R's `write.table` gives no name to its first column, which holds the rows' names."""
    body = rows[1:SAMPLE]
    return bool(
        len(body) > 1
        and rows.lines[1] == rows.lines[0] + 1
        and (body.counts == rows.counts[0] + 1).all()
        and len(body.tail(rows.counts[0])[1]) > 0
        and len(body.column(0).unique()) == len(body)
        and (rows.separator != "," or counts_up(body.column(0).to_pylist()))  # not a decimal comma
        and not is_number(rows[:1].tail(0)[1]).all()
        and not pc.any(pc.is_in(rows[:1].tail(0)[1], body.tail(0)[1])).as_py()
    )


def _without_titles(source: Source, rows: Rows, expected: Expected) -> Rows:
    """Skip rows at the top that are words, do not fit the table, and name none of its nodes."""
    width, count = _usual_width(rows), 0
    while count < min(len(rows) - 1, 50):
        row, below = _trimmed(rows.row(count)), _trimmed(rows.row(count + 1))
        filled = [cell for cell in row if cell]
        apart = rows.lines[count + 1] > rows.lines[count] + 1
        if rows.separator == " " and len(row) != width:
            title = expected.familiar(below) or not _heads_row_names(rows[count:])
        elif expected.familiar(row):
            title = False
        else:
            title = len(filled) == 1 < width or filled[0].endswith(":")
            title |= expected.familiar(below) and (apart or len(filled) < len(below))
        names = rows[count + 2 : count + SAMPLE].tail(0)[1]
        if (
            not title
            or not re.search(r"[^\W\d]", "".join(row))
            or pa.scalar(filled[0], TEXT) in names
        ):
            break
        if expected.familiar(row) and len(row) == width - 1 and not expected.familiar(below):
            break
        count += 1
    if count:
        source.note(
            f"skipped the title above line {rows.lines[count]}, '{shown(_trimmed(rows.row(0)))}'"
            + source.layout.see("skip-rows")
        )
    return rows[count:]


def _commented_header(rows: Rows, expected: Expected) -> list[str] | None:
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
    bad = rows.counts < width
    longer = np.flatnonzero(rows.counts > width)
    bad[longer[rows[longer].tail(width)[0]]] = True
    if rows.separator is None:  # a worksheet omits empty cells, and may have notes at the side
        return table
    if bad.any():
        row = int(bad.argmax())
        raise table.error(
            row,
            f"expected {width} fields but found {rows.counts[row]}: '{shown(rows.row(row))}'. "
            "Correct or delete the line, or quote any field that contains the separator"
            + table.source.layout.see("separator"),
        )
    return table


def _read_parquet(source: Source) -> Table:
    from pyarrow.parquet import ParquetFile

    with source.parsing("Parquet"):
        file = ParquetFile(io.BytesIO(source.data))
        about = file.metadata
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        source.check_expansion(sum(group.total_byte_size for group in groups))
        source.check_expansion(8 * about.num_columns * sum(group.num_rows for group in groups))
        names, columns = [], []
        stored = file.read()
        for name, column in zip(stored.column_names, stored.columns, strict=True):
            if pa.types.is_nested(column.type):
                source.note(f"left out '{name}', whose cells are lists or records.")
                continue
            names.append("" if name.startswith("__index_level_") else name.strip())
            columns.append(column.cast(TEXT).fill_null("").combine_chunks())
            columns[-1].validate(full=True)
        count, width = stored.num_rows, len(names)
        order = np.argsort([bool(name) for name in names], kind="stable")  # pandas's index first
        by_row = (np.arange(count)[:, None] + count * order).ravel()
        cells = pc.utf8_trim(pa.concat_arrays(columns).take(by_row), PADDING)
    rows = Rows(cells, np.arange(count) * width, np.full(count, width), np.arange(1, count + 1))
    return Table(source, rows, width, tuple(names[index] for index in order))


def _read_json(source: Source) -> Table:
    def text(value: object) -> str:
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    with source.parsing("JSON"):
        records = json.loads(source.text(), parse_int=str, parse_float=str)
        if not isinstance(records, list) or not all(isinstance(item, dict) for item in records):
            raise source.error(
                "expected a list with an object for each row. Save it so, or as CSV."
            )
        cells = [{name: text(value) for name, value in item.items()} for item in records]
        return Table.from_records(source, cells)
