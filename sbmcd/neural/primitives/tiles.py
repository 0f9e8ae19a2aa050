"""A CSR matrix's entries in the order that keeps a wide product inside the processor's caches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

BAND_ROWS = 256
_NARROWEST = 96
"""Columns of a tile. The rows of a panel that they select fit in a first-level cache of 32 KB."""
_SHORTEST_RUN = 12
"""A tile is wider if a row would have fewer entries in it, on average."""


@dataclass(frozen=True)
class Tiles:
    """Bands of rows, each cut into tiles. A run is one row's entries in one tile.

    A tile's runs are sorted by length, so that the processor can predict where each ends. A row's
    entries keep their order.
    """

    height: int
    bands: np.ndarray
    """Where each band's runs begin."""
    rows: np.ndarray
    """Of each run, within its band."""
    starts: np.ndarray
    """Where each run's entries begin."""
    columns: np.ndarray
    entries: np.ndarray
    """Where each entry lies in the CSR matrix, whose columns must be sorted."""

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        (height, width), stored, index = matrix.shape, matrix.nnz, matrix.indptr.dtype
        span = min(max(_SHORTEST_RUN * height * width // max(stored, 1), _NARROWEST), width or 1)
        tiles = matrix.indices // span
        begins = np.ones(stored + 1, bool)
        begins[1:-1], begins[matrix.indptr] = tiles[1:] != tiles[:-1], True
        firsts = np.flatnonzero(begins)
        firsts, lengths = firsts[:-1], np.diff(firsts)
        bands, rows = np.divmod(np.searchsorted(matrix.indptr, firsts, "right") - 1, BAND_ROWS)
        order = np.lexsort((lengths, tiles[firsts], bands))
        starts = np.append(0, np.cumsum(lengths[order]))
        entries = np.repeat((firsts[order] - starts[:-1]).astype(index), lengths[order])
        entries += np.arange(stored, dtype=index)
        return cls(
            height,
            np.searchsorted(bands, np.arange(-(-height // BAND_ROWS) + 1)),
            rows[order].astype(np.uint16),
            starts.astype(np.uint64),
            matrix.indices[entries].astype(np.uint32),
            entries,
        )
