"""Writes a table about a graph's nodes, in the format that the path's extension names."""

import io
import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from sbmcd.core.graph import Graph
from sbmcd.core.text import visible
from sbmcd.errors import InputError
from sbmcd.formats.drawn import Look, as_drawn
from sbmcd.formats.gephi import write_gexf, write_graphml
from sbmcd.formats.output import atomic_output
from sbmcd.formats.source import COMPRESSED, suffix
from sbmcd.formats.tables import spreadsheet
from sbmcd.formats.tables.rows import matches

_ROWS_AT_ONCE = 1 << 16


def write_table(table: pa.Table, graph: Graph, path: str | None, look: Look | None = None) -> None:
    """None or `-` is standard output. A path with an unknown extension gets TSV."""
    packing = next((end[1:] for end in COMPRESSED if (path or "").lower().endswith(end)), None)
    with atomic_output(path) as file:
        content, table = io.BytesIO(), _for_a_terminal(table) if file.isatty() else table
        if (kind := suffix(path or "")) in _GRAPH_WRITERS:
            _GRAPH_WRITERS[kind](as_drawn(table, graph, look), content)
        else:
            _WRITERS.get(kind, _write_tsv)(table, content)
        if packing is None:
            file.write(content.getbuffer())
        else:
            with xopen(file, "wb", format=packing, threads=0) as packed:
                packed.write(content.getbuffer())


def holds_graph(path: str | None) -> bool:
    """Whether the format has the edges too, and room for the input's attributes."""
    return suffix(path or "") in _GRAPH_WRITERS


def check_format(graph: Graph, path: str | None, rows: int | None = None) -> None:
    """Refuse, before any training, a format that cannot hold this graph's nodes."""
    kind, fault = suffix(path or ""), None
    if kind == ".xlsx":
        if (rows or graph.nodes) >= spreadsheet.MAX_ROWS:
            fault = f"a worksheet holds {spreadsheet.MAX_ROWS:,} rows"
        long = graph.ids.filter(pc.greater(pc.utf8_length(graph.ids), spreadsheet.MAX_CELL // 7))
        if any(len(spreadsheet.escape(id)) > spreadsheet.MAX_CELL for id in long.to_pylist()):
            fault = f"a cell holds {spreadsheet.MAX_CELL:,} characters, and an id has more"
    elif kind in _GRAPH_WRITERS:
        bad = matches(graph.names, r".*[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}].*")
        if bad.any():
            fault = f"XML cannot hold a character of the id {graph.names[bad.argmax()].as_py()!r}"
        if graph.sides and len(graph.names.unique()) < graph.nodes:
            fault = "a graph file has one node for each id, and the two sides share ids"
    elif kind in (".xls", ".ods", ".gml", ".net", ".npy", ".npz", ".mtx", ".zip"):
        formats = ", ".join([*_WRITERS, *_GRAPH_WRITERS])
        fault = f"{kind} is not among the output formats, {formats}"
    if fault:
        raise InputError(f"Cannot write '{path}': {fault}. Write .tsv instead.")


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _id_columns(table: pa.Table) -> list[int]:
    return [i for i, kind in enumerate(table.schema.types) if not pa.types.is_primitive(kind)]


def _for_a_terminal(table: pa.Table) -> pa.Table:
    for index in _id_columns(table):
        ids = pa.array([id and visible(id) for id in table[index].to_pylist()], pa.string())
        table = table.set_column(index, table.column_names[index], ids)
    return table


def _write_delimited(table: pa.Table, separator: str, to_quote: str, file: BinaryIO) -> None:
    cells = [column.cast(pa.string()).fill_null("") for column in table.columns]
    for index in _id_columns(table):
        ids = cells[index]
        if pc.any(special := pc.match_substring_regex(ids, to_quote)).as_py():
            doubled = pc.replace_substring(ids, '"', '""')
            cells[index] = pc.if_else(
                special, pc.binary_join_element_wise('"', doubled, '"', ""), ids
            )
    file.write(separator.join(table.column_names).encode() + b"\n")
    for batch in pa.table(cells, table.column_names).to_batches(_ROWS_AT_ONCE):
        lines = pc.binary_join_element_wise(*batch.columns, separator)
        if len(lines):
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.write(text[0].as_buffer())
            file.write(b"\n")


def _write_tsv(table: pa.Table, file: BinaryIO) -> None:
    _write_delimited(table, "\t", r'^"|[\t\r\n]', file)


def _write_csv(table: pa.Table, file: BinaryIO) -> None:
    ids = _id_columns(table)
    if not all(pc.all(pc.string_is_ascii(table[index]), min_count=0).as_py() for index in ids):
        file.write("\ufeff".encode())  # without it, Excel garbles accents
    for index in ids:
        table = table.set_column(index, table.column_names[index], spreadsheet.guard(table[index]))
    _write_delimited(table, ",", r'[",;\t\r\n]', file)


def _write_json(table: pa.Table, file: BinaryIO) -> None:
    records = (json.dumps(record, ensure_ascii=False) for record in table.to_pylist())
    file.write(("[\n" + ",\n".join(records) + "\n]\n").encode())


def _write_parquet(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow import parquet

    parquet.write_table(table, file)


def _write_xlsx(table: pa.Table, file: BinaryIO) -> None:
    spreadsheet.write_sheet([table.column_names, *_rows(table)], file)


_WRITERS: dict[str, Callable[[pa.Table, BinaryIO], None]] = {
    ".tsv": _write_tsv,
    ".csv": _write_csv,
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
_GRAPH_WRITERS = {".graphml": write_graphml, ".gexf": write_gexf}
