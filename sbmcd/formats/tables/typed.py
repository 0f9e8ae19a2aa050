"""Parquet, data frames and JSON, whose columns have names and types, so that nothing is guessed."""

import io
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import InMemory, Source
from sbmcd.formats.tables.columns import ColumnBlock, ColumnRows
from sbmcd.formats.tables.rows import PADDING, TEXT
from sbmcd.formats.tables.table import Table

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def read_arrow(source: Source, keep_row_numbers: Callable[[list[str]], bool]) -> Table:
    """Parquet, or a caller's table. `keep_row_numbers` gets the names of the other columns."""
    with source.parsing("a table" if isinstance(source, InMemory) else "Parquet"):
        stored = source.content if isinstance(source, InMemory) else _load_parquet(source)
        columns: list[tuple[str, pa.ChunkedArray]] = []
        for name, column in _index_first(stored, keep_row_numbers(stored.column_names)):
            if pa.types.is_nested(column.type):
                source.note(f"left out '{name}', whose cells are lists or records.")
            else:
                columns.append((name.strip(), _lean(column).combine_chunks()))
        if not columns:
            raise source.error("it has no column of plain cells. Save one row for each record.")
    names, arrays = zip(*columns, strict=True)
    return Table(source, ColumnRows.from_blocks([ColumnBlock(arrays)]), len(names), names)


def _index_first(stored: pa.Table, keep_row_numbers: bool) -> list[tuple[str, pa.ChunkedArray]]:
    """pandas stores its index last, and one that counts up only as a note on the table."""
    columns = list(zip(stored.column_names, stored.columns, strict=True))
    levels = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    index = []
    for level in levels:
        if isinstance(level, str) and level in stored.column_names:
            index.append(("" if level.startswith("__index_level_") else level, stored[level]))
        elif isinstance(level, dict) and (level["name"] is not None or keep_row_numbers):
            name, steps = str(level["name"] or ""), (level[k] for k in ("start", "stop", "step"))
            numbers = range(*steps)
            if len(numbers) == stored.num_rows and name not in stored.column_names:
                index.append((name, pa.chunked_array([pa.array(numbers, pa.int64())])))
    return index + [(name, column) for name, column in columns if name not in levels]


def _lean(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text, but for whole columns of numbers that would be read back from it as they are."""
    if pa.types.is_dictionary(column.type):  # Arrow cannot take from the views that Polars has.
        values = [_lean(pa.chunked_array([c.dictionary])).take(c.indices) for c in column.chunks]
        column = pa.chunked_array([c for part in values for c in part.cast(TEXT).chunks], TEXT)
    if _holds_uuids(column):
        cells = column.cast(pa.binary(16)).to_pylist()
        column = pa.chunked_array([[cell and str(UUID(bytes=cell)) for cell in cells]], TEXT)
    if column.type in (pa.float32(), pa.float64()):
        if pc.any(missing := pc.is_nan(column)).as_py():
            column = pc.if_else(missing, None, column)
        with suppress(pa.ArrowInvalid):  # Arrow would spell the id 12345678901.0 with an exponent
            column = column.cast(pa.int64())
    if (pa.types.is_integer(column.type) or column.type == pa.float64()) and not column.null_count:
        return column
    text = column.cast(TEXT).fill_null("")
    text.validate(full=True)
    return pc.utf8_trim(text, PADDING)


def _holds_uuids(column: pa.ChunkedArray) -> bool:
    """They may be marked as such, or be just 16 bytes each that are not text."""
    kind = column.type
    if kind in (pa.uuid(), pa.binary(16)):
        return True
    if kind not in (pa.binary(), pa.large_binary()):
        return False
    with suppress(pa.ArrowInvalid):
        column.cast(TEXT)
        return False
    return pc.all(pc.equal(pc.binary_length(column), 16)).as_py()


def _load_parquet(source: Source) -> pa.Table:
    """Check each way in which Parquet can expand: compression, runs, and repeated strings."""
    from pyarrow import parquet

    about = parquet.read_metadata(io.BytesIO(source.data))
    groups = [about.row_group(index) for index in range(about.num_row_groups)]
    source.check_expansion(sum(group.total_byte_size for group in groups))
    source.check_expansion(8 * about.num_columns * sum(group.num_rows for group in groups))
    indices = range(about.num_columns)
    stored = parquet.ParquetFile(io.BytesIO(source.data), read_dictionary=indices).read()
    size = 0
    for chunk in (chunk for column in stored.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type):
            lengths = pc.binary_length(chunk.dictionary)
            size += pc.sum(lengths.take(chunk.indices), min_count=0).as_py()
    source.check_expansion(size)
    return stored


def read_json(source: Source) -> Table:
    """A list of objects, or an object on each line."""
    with source.parsing("JSON"):
        text = source.text()
        if re.match(r"\s*\{.*\}\s*\n\s*\{", text):
            records = [parse_json(line) for line in text.split("\n") if line.strip()]
        else:
            records = parse_json(text)
        if not isinstance(records, list) or not all(isinstance(item, dict) for item in records):
            raise source.error(
                "expected a list with an object for each row. Save it so, or as CSV."
            )
        return Table.from_records(source, [json_cells(record) for record in records])


def parse_json(text: str) -> Any:
    """Numbers stay as they are spelt, since they may be ids."""
    return _DECODER.decode(text)


def json_cells(record: dict[str, Any]) -> dict[str, str]:
    return {
        name: "" if value is None else value if isinstance(value, str) else json.dumps(value)
        for name, value in record.items()
    }
