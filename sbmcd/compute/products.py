"""float32 products: threaded ones of a CSR matrix, and sums over many rows."""

from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.compute.kernels import compiled
from sbmcd.compute.threads import in_chunks

_SUMMED_ROWS = 1 << 16


def product(matrix: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """matrix @ dense."""
    starts, columns, values = csr_arrays(matrix, np.float32)
    dense = np.require(dense, np.float32, ["C", "W"])
    out = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    in_chunks(
        lambda rows: _add(starts[rows.start :], columns, values, dense, out[rows]), *out.shape
    )
    return out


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


def csr_arrays(matrix: sparse.csr_array, dtype: type[np.floating]) -> tuple[np.ndarray, ...]:
    """Starts, columns and values in the one set of types that a kernel is compiled for."""
    arrays = matrix.indptr, matrix.indices, matrix.data
    kinds: tuple[type, ...] = np.int64, np.int32, dtype
    return tuple(
        np.require(each, kind, ["C", "W"]) for each, kind in zip(arrays, kinds, strict=True)
    )


@compiled(nogil=True, fastmath={"contract"})
def _add(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            other, value = np.uint64(columns[entry]), values[entry]
            for j in range(dense.shape[1]):
                out[row, j] += value * dense[other, j]
