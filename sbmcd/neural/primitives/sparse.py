"""A constant CSR matrix, and its differentiable product with a dense one."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numba
import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from sbmcd.neural.primitives.backend import (
    as_array,
    empty,
    is_tuned,
    serial_kernel,
    threaded_kernel,
)

_TILE_ROWS = 128
_CACHED_FLOATS = 1 << 16
_BATCH = 256
_KEEP_ALL = np.empty(0, np.uint8)


@dataclass(frozen=True)
class Rows:
    """The arrays of a CSR matrix with sorted columns."""

    starts: Tensor
    columns: Tensor
    values: Tensor
    entries: Tensor
    """Where each value lies in the matrix before any transposition, and so in its dropout mask."""


@dataclass(frozen=True)
class SparseMatrix:
    """A matrix that takes no gradient, with its transpose built once for the backward pass."""

    shape: tuple[int, int]
    rows: Rows
    transposed_rows: Rows
    keep: Tensor | None = None
    """0 or 1 for each stored value, after dropout."""
    scale: float = 1.0

    @classmethod
    def from_scipy(
        cls, matrix: Any, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> Self:
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        index = torch.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else torch.int64
        numbered = sparse.csr_array(
            (np.arange(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape
        )

        def rows(layout: sparse.csr_array) -> Rows:
            return Rows(
                torch.tensor(layout.indptr, dtype=index, device=device),
                torch.tensor(layout.indices, dtype=index, device=device),
                torch.tensor(matrix.data[layout.data], dtype=dtype, device=device),
                torch.tensor(layout.data, dtype=index, device=device),
            )

        return cls(matrix.shape, rows(numbered), rows(numbered.T.tocsr()))

    def transpose(self) -> Self:
        height, width = self.shape
        return replace(
            self, shape=(width, height), rows=self.transposed_rows, transposed_rows=self.rows
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.ndim != 2 or len(dense) != self.shape[1]:
            raise ValueError(f"cannot multiply {self.shape} by {tuple(dense.shape)}")
        return _Product.apply(self, dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return (_tuned if is_tuned(dense) else _portable)(matrix, dense)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transpose() @ gradients[0]


def _portable(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    rows, values = matrix.rows, matrix.rows.values
    if matrix.keep is not None:
        values = values * matrix.keep[rows.entries] * matrix.scale
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
        csr = torch.sparse_csr_tensor(
            rows.starts, rows.columns, values, matrix.shape, check_invariants=False
        )
    return csr @ dense.contiguous()


def _tuned(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    rows, (height, inner), width = matrix.rows, matrix.shape, dense.shape[1]
    out = empty(height, width)
    # Where rows are full enough to repay the extra visits, take `dense` a cacheful at a time.
    span = max(_CACHED_FLOATS // max(width, 1), 1)
    if len(rows.values) * span < 8 * height * inner:
        span = max(inner, 1)
    threads = numba.get_num_threads()
    _multiply(
        (rows.starts.numpy(), rows.columns.numpy(), rows.values.numpy(), rows.entries.numpy()),
        _KEEP_ALL if matrix.keep is None else matrix.keep.numpy(),
        np.float32(matrix.scale),
        as_array(dense),
        out.numpy(),
        span,
        threads * math.ceil(height / (threads * _TILE_ROWS)),
    )
    return out


@threaded_kernel
def _multiply(
    rows: tuple[np.ndarray, ...],
    keep: np.ndarray,
    scale: np.float32,
    dense: np.ndarray,
    out: np.ndarray,
    span: int,
    tiles: int,
) -> None:
    starts, columns, values, entries = rows
    for tile in numba.prange(tiles):
        first, last = np.int64(tile) * len(out) // tiles, (np.int64(tile) + 1) * len(out) // tiles
        _multiply_tile(starts, columns, values, entries, keep, scale, dense, out, span, first, last)


@serial_kernel
def _multiply_tile(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    entries: np.ndarray,
    keep: np.ndarray,
    scale: np.float32,
    dense: np.ndarray,
    out: np.ndarray,
    span: int,
    first: int,
    last: int,
) -> None:
    """Fills `out[first:last]`, visiting `span` rows of `dense` at a time."""
    width = out.shape[1]
    cursors = np.empty(last - first, np.int64)
    picked, factors = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.float32)
    for limit in range(span, max(len(dense), 1) + span, span):
        for row in range(first, last):
            if limit == span:
                cursors[row - first] = starts[row]
                for j in range(width):
                    out[row, j] = 0
            at, end = cursors[row - first], starts[row + 1]
            while at < end and columns[at] < limit:
                # Gather the kept values without a branch on the random mask.
                count = 0
                while at < end and columns[at] < limit and count < _BATCH:
                    picked[count], factors[count] = columns[at], values[at] * scale
                    count += keep[entries[at]] if len(keep) else 1
                    at += 1
                # Four rows at once load and store the sum a quarter as often.
                for i in range(0, count - 3, 4):
                    p, q, r, s = picked[i], picked[i + 1], picked[i + 2], picked[i + 3]
                    a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
                    for j in range(width):
                        out[row, j] += (
                            a * dense[p, j] + b * dense[q, j] + c * dense[r, j] + d * dense[s, j]
                        )
                for i in range(count - count % 4, count):
                    p, a = picked[i], factors[i]
                    for j in range(width):
                        out[row, j] += a * dense[p, j]
            cursors[row - first] = at
