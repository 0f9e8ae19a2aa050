"""float32 products: threaded ones of a CSR matrix, and sums over many rows."""

from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import CACHED_NODES, LINE, ahead, aligned, prefetch
from sbmcd.compute.threads import in_chunks

_SUMMED_ROWS = 1 << 16


def product(
    matrix: sparse.csr_array, dense: np.ndarray, out: np.ndarray | None = None
) -> np.ndarray:
    """matrix @ dense."""
    starts, columns, values = csr_arrays(matrix)
    dense = np.require(dense, np.float32, ["C", "W"])
    into = aligned(matrix.shape[0], dense.shape[1]) if out is None else out
    in_chunks(
        lambda rows: _add(starts[rows.start :], columns, values, dense, into[rows]), *into.shape
    )
    return into


def inner(left: Any, right: np.ndarray) -> np.ndarray:
    """left' @ right, in parts: one float32 sum of millions of like terms is off by percents."""
    if len(right) <= _SUMMED_ROWS:
        return left.T @ right
    cuts = (slice(at, at + _SUMMED_ROWS) for at in range(0, len(right), _SUMMED_ROWS))
    parts = np.stack([left[rows].T @ right[rows] for rows in cuts])
    return parts.sum(axis=0, dtype=np.float64).astype(parts.dtype)


def scaled(matrix: sparse.csr_array, left: np.ndarray, right: np.ndarray) -> sparse.csr_array:
    """diag(left) @ matrix @ diag(right), in the matrix's own type. It shares the indices."""
    values, starts = np.empty_like(matrix.data), matrix.indptr

    def scale(rows: slice) -> None:
        arcs = slice(starts[rows.start], starts[rows.stop])
        factors = np.repeat(left[rows], np.diff(starts[rows.start : rows.stop + 1]))
        values[arcs] = matrix.data[arcs] * factors * right[matrix.indices[arcs]]

    in_chunks(scale, matrix.shape[0], 32)
    return with_values(matrix, values)


def single(matrix: sparse.csr_array) -> sparse.csr_array:
    """In float32, sharing the indices."""
    return with_values(matrix, matrix.data.astype(np.float32, copy=False))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def csr_arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, ...]:
    """Starts, columns and values in the types that kernels are compiled for.

    An unsigned index spares each read the test for a negative one.
    """
    columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
    starts = np.require(matrix.indptr, sparse.get_index_dtype(maxval=matrix.nnz), ["C", "W"])
    return starts.view(f"u{starts.itemsize}"), columns, np.require(matrix.data, "f", ["C", "W"])


@compiled(nogil=True, fastmath={"contract"})
def _add(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    width = dense.shape[1]
    asked = width if dense.size > CACHED_NODES * 4 else 0
    for row in range(len(out)):
        out[row] = 0
        for entry in range(starts[row], starts[row + 1]):
            for j in range(0, asked, LINE):
                prefetch(dense, ahead(columns, entry, 24) * width + j)
            other, value = columns[entry], values[entry]
            for j in range(width):
                out[row, j] += value * dense[other, j]
