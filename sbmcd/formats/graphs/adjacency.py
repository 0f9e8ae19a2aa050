"""Adjacency matrices that were saved as tables."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Matrix
from sbmcd.core.ids import positions
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_missing, is_number, read_numbers
from sbmcd.formats.tables.reader import SAMPLE
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table, shown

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

    columns = []
    for index in range(first, table.width):
        values = np.where(is_missing(table.column(index)), 0, read_numbers(table, index))
        table.refuse(~np.isfinite(values), index, "is not a weight: a finite number. Correct it.")
        columns.append(sparse.csr_array(values[order][None, :]))
    matrix = sparse.vstack(columns).T.tocsr()

    # A few edges with a few columns can be square by chance.
    if not (table.header and first) and matrix.diagonal().any() and (matrix.data != 1).any():
        if size < 4:
            return None
        if size < 7 and (matrix != matrix.T).nnz:
            raise table.source.error(f"this square table may be a matrix. {_NAME_THE_ENDS}")
    return matrix_edges(table.source, matrix, options, ids)


def matrix_edges(
    source: Source, matrix: Matrix, options: ReadOptions, ids: pa.Array | None = None
) -> EdgeList:
    """The edges of a square matrix whose weights are known to be sound."""
    named = "" if ids is not None else "; row i is node i, from 0"
    source.note(f"read as an adjacency matrix{named}.")
    edges = EdgeList.from_matrix(matrix, ids, options.directed)
    if options.unweighted and edges.weights is not None:
        kept = edges.weights != 0
        return replace(
            edges, sources=edges.sources[kept], targets=edges.targets[kept], weights=None
        )
    return edges


def refuse_other_matrices(table: Table) -> None:
    """Refuse a block of numbers, whose first two columns would make nonsense as edges."""
    if table.width < 3 or len(table) < 3:
        return
    sample = table.rows[:SAMPLE]
    numeric = [_numeric(sample.column(index)) for index in range(min(table.width, 7))]
    if not len(sample.tail(2)[1]):
        return
    block = [*numeric[1:], False].index(False)  # the columns of numbers after the first
    named_rows = not numeric[0] and len(sample.column(0).unique()) == len(sample)
    binary = all(matches(sample.column(index), r"[01]([.,]0*)?|").all() for index in (1, 2))
    wide = block >= 4 + (table.data_columns[:1] != [0])
    if wide or (named_rows and block > 2) or (binary and block > 1 and len(table) > 4):
        raise table.source.error(
            f"this looks like a matrix ({len(table):,} rows; {shown(table.names)}), but an "
            f"adjacency matrix has the same nodes in its rows and columns. {_NAME_THE_ENDS}"
        )


def _numeric(cells: pa.Array) -> bool:
    """An x, with which people mark a tie, counts too, so that it is refused in plain words."""
    cells = cells.unique()
    cells = cells.filter(~is_missing(cells))
    return bool((is_number(cells) | matches(cells, "x")).all())
