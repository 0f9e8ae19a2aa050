"""A constant CSR matrix, and its differentiable product with a dense one."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numba
import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from sbmcd.compute.products import with_values
from sbmcd.compute.simd import add_rows
from sbmcd.neural.primitives.backend import as_array, as_tensor, empty, is_tuned, kernel
from sbmcd.neural.primitives.bits import lowest_bit
from sbmcd.neural.primitives.schedule import Schedule, schedule
from sbmcd.neural.primitives.wide import sum_rows

_WIDE = 128
_KEEP_ALL = np.empty(0, np.uint8)


class Rows:
    """The arrays of a CSR matrix with sorted columns. Those that only training needs come late."""

    def __init__(
        self,
        matrix: sparse.csr_array,
        device: torch.device | str,
        dtype: torch.dtype,
        entries: np.ndarray | None = None,
    ) -> None:
        self._matrix, self._entries = matrix, entries
        index = torch.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else torch.int64
        self.starts = as_tensor(matrix.indptr, index, device)
        self.columns = as_tensor(matrix.indices, index, device)
        self.values = as_tensor(matrix.data, dtype, device)
        self.schedules: dict[tuple[int, int, bool], Schedule] = {}
        """Those made so far, by the product's width, the number of threads and dropout."""

    @cached_property
    def entries(self) -> Tensor:
        """Where each value lies before any transposition, and so in its dropout mask."""
        entries = np.arange(self._matrix.nnz) if self._entries is None else self._entries
        return as_tensor(entries, self.columns.dtype, self.columns.device)

    @cached_property
    def transposed(self) -> Rows:
        entries = np.arange(self._matrix.nnz, dtype=self._matrix.indptr.dtype)
        layout = with_values(self._matrix, entries).T.tocsr()
        matrix = with_values(layout, self._matrix.data[layout.data])
        return Rows(matrix, self.values.device, self.values.dtype, layout.data)


@dataclass(frozen=True)
class SparseMatrix:
    """A matrix that takes no gradient, with its transpose built once for the backward pass."""

    shape: tuple[int, int]
    rows: Rows
    original: Rows | None = None
    """If this is a transpose, the rows that it was made from."""
    keep: Tensor | None = None
    """0 or 1 for each stored value, after dropout."""
    scale: float = 1.0
    margins: tuple[int, int] = (0, 0)
    """How many stored values other processes hold, in the rows before and after these."""

    @classmethod
    def from_scipy(
        cls, matrix: Any, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> Self:
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return cls(matrix.shape, Rows(matrix, device, dtype))

    def transpose(self) -> Self:
        rows, original = (
            (self.original, None) if self.original else (self.rows.transposed, self.rows)
        )
        return replace(self, shape=(self.shape[1], self.shape[0]), rows=rows, original=original)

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
    rows, (inner, width) = matrix.rows, dense.shape
    if (key := (width, numba.get_num_threads(), matrix.keep is None)) not in rows.schedules:
        entries = rows.columns if matrix.keep is None else rows.entries  # Only dropout reads them.
        stored = rows.columns.numpy(), rows.values.numpy(), entries.numpy()
        rows.schedules[key] = schedule(rows.starts.numpy(), stored, inner, width, width >= _WIDE)
    out = empty(matrix.shape[0], width)
    keep = _KEEP_ALL if matrix.keep is None else matrix.keep.numpy()
    _multiply(*rows.schedules[key], keep, np.float32(matrix.scale), as_array(dense), out.numpy())
    return out


@kernel
def _multiply(
    bounds: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    entries: np.ndarray,
    keep: np.ndarray,
    scale: np.float32,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    width = out.shape[1]
    # Rows that are written in one run need not pass through the cache.
    stream = len(rows) == len(out) and width % 4 == 0
    for part in numba.prange(len(bounds) - 1):
        scratch = np.empty((2, width), np.float32)
        for j in range(width):
            scratch[0, j] = 0
        picked, factors = columns, values
        if len(keep):
            picked, factors = np.empty(len(dense), columns.dtype), np.empty(len(dense), np.float32)
        for run in range(bounds[part], bounds[part + 1]):
            row, first, last = rows[run], starts[run], starts[run + 1]
            row, fresh = max(row, ~row), row >= 0
            if len(keep):
                count = 0
                for start in range(first, last, 64):
                    # Up to 64 values' fates go into a word first: a branch on each is slow.
                    kept = np.int64(0)
                    for i in range(min(64, last - start)):
                        kept |= np.int64(keep[np.uint64(entries[np.uint64(start + i)])]) << i
                    while kept:
                        at, to = np.uint64(start + lowest_bit(kept)), np.uint64(count)
                        picked[to], factors[to] = columns[at], values[at] * scale
                        kept, count = kept & (kept - 1), count + 1
                first, last = 0, count
            if width >= _WIDE:
                sum_rows(out, row, dense, picked, factors, first, last, scratch, fresh, stream)
            else:
                for j in range(width * fresh):
                    out[row, j] = 0
                add_rows(out, row, dense, picked, factors, first, last)
