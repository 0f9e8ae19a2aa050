"""Reads pairs of nodes to score, and writes scored pairs."""

from functools import partial

import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.sides import Sides, plain
from sbmcd.errors import InputError
from sbmcd.formats.graphs.ends import asked_names, find_ends, names_ends
from sbmcd.formats.integer_ids import spelt_as
from sbmcd.formats.source import Source
from sbmcd.formats.tables.reader import Expected, read_table
from sbmcd.formats.tables.spreadsheet import unguard
from sbmcd.formats.tables.table import Table, key, shown
from sbmcd.formats.writers import check_format, holds_graph, write_table

LINK_COLUMNS = ("source", "target", "score")


def read_pairs(
    source: Source, ids: pa.Array, options: ReadOptions, sides: Sides | None = None
) -> tuple[pa.Array, pa.Array]:
    """The two ids of each row, in order. `ids` and `options` are the graph's.

    A first row that names no node is a header. --source and --target count if it has them, and
    so do the names of a two-mode graph's `sides`.
    """

    def has_header(table: Table) -> bool:
        first = table.rows.row(0)
        if len(table) == 1 or (positions(pa.array(first), ids) >= 0).any():
            return False
        source.note(f"took '{shown(first)}' for column names, since none is a node.")
        return True

    if sides:
        options = ReadOptions(source=sides[0], target=sides[1])
    asked = asked_names(options.source, options.target)
    familiar = partial(names_ends, asked=asked)
    table = read_table(source, Expected(familiar, has_header, ("pairs", "links")))
    applies = asked and asked <= {key(name) for name in table.names}
    columns = (
        ReadOptions(source=options.source, target=options.target) if applies else ReadOptions()
    )
    first, second = (spelt_as(table.ids(index), plain(ids)) for index in find_ends(table, columns))
    if table.header == LINK_COLUMNS and table.rows.separator == ",":
        return unguard(first), unguard(second)
    return first, second


def check_links(graph: Graph, path: str | None, rows: int = 1) -> None:
    """Refuse a format that cannot hold pairs of this graph's nodes."""
    if holds_graph(path):
        raise InputError(f"Cannot write '{path}': scored pairs are a table. Write .tsv instead.")
    check_format(graph, path, rows)


def write_links(links: pa.Table, graph: Graph, path: str | None) -> None:
    check_links(graph, path, links.num_rows or 1)
    write_table(links, graph, path)
