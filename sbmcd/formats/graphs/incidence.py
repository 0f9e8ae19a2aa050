"""Matrices whose rows are one kind of node and whose columns are another."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Matrix
from sbmcd.core.ids import numbered
from sbmcd.core.sides import UNNAMED, marked
from sbmcd.formats.matrices import stored
from sbmcd.formats.source import Source


def is_incidence(matrix: Matrix, options: ReadOptions) -> bool:
    """Unless told, it is if it has zeros and nothing below them. Measurements seldom do."""
    if options.two_mode is not None:
        return options.two_mode
    values = stored(matrix)
    return values.min(initial=0) >= 0 and np.count_nonzero(values) < np.prod(matrix.shape)


def incidence_edges(
    source: Source,
    matrix: Matrix,
    options: ReadOptions,
    rows: pa.Array | None = None,
    columns: pa.Array | None = None,
) -> EdgeList:
    """Rows and columns without names are numbered from 0."""
    source.note("read as a two-mode matrix: its rows are sources, and its columns targets.")
    cells = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    cells.eliminate_zeros()
    rows = numbered(cells.shape[0]) if rows is None else rows
    columns = numbered(cells.shape[1]) if columns is None else columns
    weights = None if options.unweighted or (cells.data == 1).all() else cells.data
    ids = pa.concat_arrays([rows, marked(columns)])
    return EdgeList(ids, cells.row, cells.col + len(rows), weights, sides=UNNAMED)
