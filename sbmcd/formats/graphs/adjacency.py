"""Adjacency and incidence matrices that were saved as tables."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Matrix
from sbmcd.core.ids import positions
from sbmcd.formats.graphs.incidence import incidence_edges, is_incidence
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_missing, is_number, read_numbers
from sbmcd.formats.tables.reader import SAMPLE
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import TOTAL, Table, shown

_MOSTLY = 0.75
_NAME_THE_ENDS = "If it is a list of edges, give --source and --target."


def read_adjacency(table: Table, options: ReadOptions) -> EdgeList | None:
    """The edges of a square table of numbers, with or without names for its rows and columns."""
    size = len(table)
    first = table.width - size
    if first not in (0, 1) or size < 2 or not _numeric(table.rows[:20].tail(first)[1]):
        return None
    if table.width == 2 and not table.header:
        return None
    row_ids = table.column(0).cast(pa.string()) if first else None
    ids = pa.array(table.header[first:], pa.string()) if table.header else row_ids
    if ids is not None and len(ids.unique()) < size:
        return None
    order = np.arange(size) if row_ids is None or ids is None else positions(ids, row_ids)
    if (order < 0).any():
        return None

    matrix = _cells(table, first)[order]

    # A few edges with a few columns can be square by chance.
    if not (table.header and first) and matrix.diagonal().any() and (matrix.data != 1).any():
        if size < 4:
            return None
        if size < 7 and (matrix != matrix.T).nnz:
            raise table.source.error(f"this square table may be a matrix. {_NAME_THE_ENDS}")
    return matrix_edges(table.source, matrix, options, ids)


def _cells(table: Table, first: int) -> sparse.csr_array:
    columns = []
    for index in range(first, table.width):
        values = np.where(is_missing(table.column(index)), 0, read_numbers(table, index))
        table.refuse(~np.isfinite(values), index, "is not a weight: a finite number. Correct it.")
        columns.append(sparse.csr_array(values[None, :]))
    return sparse.vstack(columns).T.tocsr()


def matrix_edges(
    source: Source, matrix: Matrix, options: ReadOptions, ids: pa.Array | None = None
) -> EdgeList:
    """The edges of a square matrix whose weights are known to be sound."""
    if options.two_mode:
        return incidence_edges(source, matrix, options, ids, ids)
    named = "" if ids is not None else "; row i is node i, from 0"
    source.note(f"read as an adjacency matrix{named}.")
    edges = EdgeList.from_matrix(matrix, ids, options.directed)
    if options.unweighted and edges.weights is not None:
        kept = edges.weights != 0
        return replace(
            edges, sources=edges.sources[kept], targets=edges.targets[kept], weights=None
        )
    return edges


def read_incidence(table: Table, options: ReadOptions) -> EdgeList | None:
    """A block of numbers, whose first two columns would make nonsense as edges, is read or refused.

    Unless told, rows and columns that share names are a damaged adjacency matrix, and numbers
    without names for their rows may be edges with many attributes.
    """
    if not _is_block(table):
        return None
    top, blank = table.rows[:SAMPLE], table.data_columns[:1] != [0]
    first = int(blank or not _numeric(top.column(0)) or bool(table.header and options.two_mode))
    if _numeric(top[:20].tail(first)[1], _MOSTLY):
        rows = table.ids(0).cast(pa.string()) if first else None
        columns = pa.array(table.names[first:], pa.string()) if table.header else None
        for names in filter(None, (rows, columns)):
            if (total := matches(names, TOTAL)).any():
                name = names[total.argmax()]
                raise table.source.error(f"'{name}' looks like totals, not a node. Delete them.")
        matrix, named = _cells(table, first), [ids for ids in (rows, columns) if ids is not None]
        distinct = all(len(ids.unique()) == len(ids) for ids in named)
        apart = len(named) < 2 or (positions(*named) < 0).all()
        plain = (apart and first) or (not first and (matrix.data == 1).all())
        if distinct and (plain or options.two_mode) and is_incidence(matrix, options):
            return incidence_edges(table.source, matrix, options, rows, columns)
    raise table.source.error(
        f"this looks like a matrix ({len(table):,} rows; {shown(table.names)}), but an "
        "adjacency matrix has the same nodes in its rows and columns. If they are two kinds of "
        f"node, each named once and with only numbers between, give --two-mode. {_NAME_THE_ENDS}"
    )


def _is_block(table: Table) -> bool:
    if table.width < 3 or len(table) < 3:
        return False
    sample = table.rows[:SAMPLE]
    numeric = [_numeric(sample.column(index)) for index in range(min(table.width, 7))]
    if not len(sample.tail(2)[1]):
        return False
    named_rows = not numeric[0] and len(sample.column(0).unique()) == len(sample)
    if named_rows:  # A stray word among the cells must not make a list of edges of them.
        numeric = [_numeric(sample.column(index), _MOSTLY) for index in range(len(numeric))]
    block = [*numeric[1:], False].index(False)  # the columns of numbers after the first
    binary = all(matches(sample.column(index), r"[01]([.,]0*)?|").all() for index in (1, 2))
    wide = block >= 4 + (table.data_columns[:1] != [0])
    return wide or (named_rows and block > 2) or (binary and block > 1 and len(table) > 4)


def _numeric(cells: pa.Array, share: float = 1) -> bool:
    """An x, with which people mark a tie, counts too, so that it is refused in plain words."""
    cells = cells.unique() if share == 1 else cells
    cells = cells.filter(~is_missing(cells))
    return bool((is_number(cells) | matches(cells, "x")).sum() >= share * len(cells))
