"""Excel workbooks, and CSV that is safe to open in a spreadsheet."""

import io
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import Source
from sbmcd.formats.tables.rows import TextRows

MAX_ROWS = 1_048_576
MAX_CELL = 32_767

_FORMULA = r"'*[=+\-@\t\r\n]"


def guard(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return pc.replace_substring_regex(cells, f"^({_FORMULA})", r"'\1")


def unguard(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")


def read_sheet(source: Source, likely: Collection[str]) -> TextRows:
    """The sheet asked for, else one with a `likely` name, else the first that holds a table.

    Hidden sheets come last.
    """
    from openpyxl import load_workbook

    layout = source.layout
    with source.parsing("an Excel workbook"):
        source.archive()
        book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        sheets = sorted(
            book.worksheets,
            key=lambda sheet: (sheet.sheet_state != "visible", sheet.title.lower() not in likely),
        )
        titles = ", ".join(book.sheetnames)
        if layout.sheet is not None:
            sheets = [sheet for sheet in sheets if sheet.title.lower() == layout.sheet.lower()]
            if not sheets:
                raise source.error(f"there is no sheet '{layout.sheet}'. Choose from: {titles}.")
        for sheet in sheets:
            rows = TextRows.from_lists(_cells(source, sheet))[layout.skip_rows :].without_blanks()
            if len(rows[:100].tail(1)[1]) > 1:
                break
    if len(sheets) > 1:
        source.note(f"read the sheet '{sheet.title}' of {titles}{layout.see('sheet')}")
    return rows


def _cells(source: Source, sheet: Any) -> list[list[str]]:
    from openpyxl.utils.escape import unescape

    def text(value: Any) -> str:
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        return "" if value is None else unescape(str(value))

    sheet.reset_dimensions()  # a sheet may declare any size
    rows: list[list[str]] = []
    size = 0
    for row in sheet.iter_rows(values_only=True):
        if len(rows) == MAX_ROWS:
            raise source.error(f"a sheet has at most {MAX_ROWS:,} rows. Save the table as CSV.")
        rows.append([text(value) for value in row])
        source.check_expansion(size := size + 32 * len(row) + sum(map(len, rows[-1])))
    return rows


def write_sheet(rows: Iterable[Sequence[Any]], file: BinaryIO) -> None:
    """Write a workbook in which every string is a text cell, never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("communities")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, escape(value))
        text.data_type, text.number_format = "s", "@"
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.properties.created = book.properties.modified = datetime(1980, 1, 1)
    draft = io.BytesIO()
    ExcelWriter(book, ZipFile(draft, "w")).save()  # `book.save` would note the time
    with ZipFile(draft) as dated, ZipFile(file, "w") as undated:
        for name in dated.namelist():
            undated.writestr(ZipInfo(name), dated.read(name), ZIP_DEFLATED)


def escape(text: str) -> str:
    """Excel's spelling of the characters that XML cannot carry."""
    unsafe = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})"
    return re.sub(unsafe, lambda found: f"_x{ord(found[0]):04X}_", text)
