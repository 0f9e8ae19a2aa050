"""Parquet and JSON, whose columns have names and types, so that nothing is guessed."""

import io
import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import Source
from sbmcd.formats.tables.columns import ColumnRows, Columns
from sbmcd.formats.tables.rows import PADDING, TEXT
from sbmcd.formats.tables.table import Table

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def read_parquet(source: Source) -> Table:
    with source.parsing("Parquet"):
        stored = _load_parquet(source)
        columns: list[tuple[str, pa.ChunkedArray]] = []
        for name, column in zip(stored.column_names, stored.columns, strict=True):
            if pa.types.is_nested(column.type):
                source.note(f"left out '{name}', whose cells are lists or records.")
            elif name.startswith("__index_level_"):  # pandas stores its index last
                columns.insert(0, ("", column))
            else:
                columns.append((name.strip(), column))
        body = [_lean(column) for _, column in columns]
        if not body:
            raise source.error("it has no column of plain cells. Save one row for each record.")
    rows = ColumnRows.from_blocks([Columns([column.combine_chunks() for column in body])])
    return Table(source, rows, len(body), tuple(name for name, _ in columns))


def _lean(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text, but for whole columns of numbers that would be read back from it as they are."""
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
            lengths = pc.binary_length(chunk.dictionary.cast(TEXT))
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
