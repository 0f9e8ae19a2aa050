"""Reads a table with a row for each node: its header, its id column and its rows' identity."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.core.ids import canonical, numbered, positions
from sbmcd.formats.graphs.reader import WITH_ATTRIBUTES, read_graph_file
from sbmcd.formats.integer_ids import spelt_as
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_number
from sbmcd.formats.tables.reader import SAMPLE, Expected, counts_up, read_table, words_above_numbers
from sbmcd.formats.tables.rows import mask, matches
from sbmcd.formats.tables.table import TOTAL, Table, key

ID_NAMES = ("(node|vertex)?id", "node|vertex", "(node|vertex)?name")
"""What a column of node ids is usually called, the surest first."""


def names_ids(cells: list[str]) -> bool:
    """Whether a row is a header with a usual name for the ids."""
    return any(re.fullmatch("|".join(ID_NAMES), key(cell)) for cell in cells)


def read_node_table(
    source: Source, options: ReadOptions, linked: pa.Array | None, sides: Sequence[str] = ()
) -> tuple[Table, int | None, pa.Array]:
    """A table with one row for each node, which column holds the ids, and the ids.

    `linked` is the ids of the edges, if there is an edge file. A column that is named after one
    of a two-mode graph's `sides` holds the ids.
    """
    asked = key(options.id_column or "")

    def familiar(cells: list[str]) -> bool:
        if asked and not asked.isdigit():
            return asked in map(key, cells)
        usual = names_ids(cells) or not {*map(key, sides)}.isdisjoint(map(key, cells))
        return usual and not _is_node(cells[0], linked)

    def has_header(table: Table) -> bool:
        first = table.rows.row(0)[: table.width]
        if not first[0]:
            return True
        if _is_node(first[0], linked):
            return False
        numbered_columns = len(first) > 3 and counts_up(first[1:])
        return numbered_columns or words_above_numbers(table) is not False

    if source.format in WITH_ATTRIBUTES:
        table = read_graph_file(source, options).nodes
        index: int | None = table.find(options.id_column or "1", "--id-column")
    else:
        table = read_table(source, Expected(familiar, has_header, ("nodes", "features"), not asked))
        named = [] if asked else [i for side in sides for i in table.headed(key(side))]
        index = min(named) if named else _id_column(table, options, linked)
    if index is None:
        source.note("no column holds ids, so row i is node i, from 0 (see --id-column).")
        return table, None, numbered(len(table))
    table, ids = _without_repeats(_without_total(table, index, linked), index)
    return table, index, (ids if linked is None else spelt_as(ids, linked)).cast(pa.string())


def _is_node(cell: str, linked: pa.Array | None) -> bool:
    return linked is not None and _matched(pa.array([cell]), linked) > 0


def _matched(cells: pa.Array, linked: pa.Array) -> int:
    return int((positions(linked, spelt_as(cells, linked)) >= 0).sum())


def _id_column(table: Table, options: ReadOptions, linked: pa.Array | None) -> int | None:
    if options.id_column is not None:
        return table.find(options.id_column, "--id-column")
    named = [index for pattern in ID_NAMES for index in table.headed(pattern)]
    first = table.data_columns[:1] if table.data_columns[:1] != [0] else []
    if linked is None:
        counter = counts_up(table.rows[:SAMPLE].column(0).to_pylist())
        order = [*first, 0] if counter else [0, *first]
        distinct = (index for index in order if _could_be_ids(table.column(index)))
        return named[0] if named else next(distinct, None)

    def matched(index: int) -> int:
        return _matched(table.column(index), linked)

    # A counter matches numbered nodes as well as their own column does, so it comes last.
    usual = named or [*(index for index in first if _could_be_ids(table.column(index))), 0]
    best = max(usual, key=matched)
    if matched(best):
        return best
    words = [i for i in range(min(table.width, 100)) if not is_number(table.rows[:1].column(i))[0]]
    return max([best, *words], key=matched)


def _could_be_ids(cells: pa.Array) -> bool:
    fractions = matches(cells, r"[-+]?\d*[.,]\d+(e[-+]?\d+)?")
    return len(cells.unique()) == len(cells) and not fractions.any()


def _without_total(table: Table, index: int, linked: pa.Array | None) -> Table:
    last = table.rows[-1:].column(index)
    if len(table) < 3 or not matches(last, TOTAL)[0]:
        return table
    if _is_node(last[0].as_py(), linked):
        return table
    raise table.error(-1, f"'{last[0].as_py()}' looks like a row of totals, not a node. Delete it.")


def _without_repeats(table: Table, index: int) -> tuple[Table, pa.Array]:
    """Keep one of the rows that share an id, which must agree. Gives those rows' ids too."""
    ids, node = canonical(own := table.ids(index))
    if len(ids) == len(table):
        return table, own
    first = np.unique(node, return_index=True)[1]
    for other in table.data_columns:
        cells = table.column(other)
        differs = mask(pc.not_equal(cells, cells.take(first[node])))
        if other != index and differs.any():
            line = table.rows.lines[first[node[differs.argmax()]]]
            complaint = f"has other values on line {line}. Keep one row, or check --id-column."
            table.refuse(differs, index, complaint)
    table.source.note(f"repeated rows dropped: {len(table) - len(ids):,}.")
    return replace(table, rows=table.rows[first]), own.take(first)
