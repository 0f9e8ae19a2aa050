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

from sbmcd.neural.primitives.backend import (
    as_array,
    empty,
    inlined,
    is_tuned,
    kernel,
    thread_bounds,
)
from sbmcd.neural.primitives.simd import add_rows, lowest_bit

_TILE_ROWS = 512
_CACHED_FLOATS = 1 << 16
_WIDE = 128
_KEEP_ALL = np.empty(0, np.uint8)


@dataclass(frozen=True)
class Rows:
    """The arrays of a CSR matrix with sorted columns."""

    starts: Tensor
    columns: Tensor
    values: Tensor
    entries: Tensor
    """Where each value lies in the matrix before any transposition, and so in its dropout mask."""

    @cached_property
    def in_sequence(self) -> tuple[np.ndarray, np.ndarray]:
        """An order in which to visit the rows, and the work that is done before each."""
        return self._schedule(np.arange(len(self.starts) - 1))

    @cached_property
    def by_hub(self) -> tuple[np.ndarray, np.ndarray]:
        """The same, with rows grouped by their fullest column: in a graph, they share others."""
        starts, columns = self.starts.numpy(), self.columns.numpy()
        rank = np.bincount(columns).argsort(kind="stable").argsort()
        hubs = np.maximum.reduceat(np.append(rank[columns], 0), starts[:-1])
        return self._schedule(hubs.argsort(kind="stable"))

    def _schedule(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return order, np.append(0, np.cumsum(np.diff(self.starts.numpy())[order] + 2))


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
    order, work = rows.in_sequence
    # Where rows are full enough to repay the extra visits, take `dense` a cacheful at a time.
    span = max(_CACHED_FLOATS // max(width, 1), 1)
    if len(rows.values) * span < 8 * height * inner:
        span = max(inner, 1)
        if width >= _WIDE:
            order, work = rows.by_hub
    out = empty(height, width)
    _multiply(
        rows.starts.numpy(),
        rows.columns.numpy(),
        rows.values.numpy(),
        rows.entries.numpy(),
        _KEEP_ALL if matrix.keep is None else matrix.keep.numpy(),
        np.float32(matrix.scale),
        as_array(dense),
        span,
        order,
        thread_bounds(work),
        out.numpy(),
    )
    return out


@kernel
def _multiply(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    entries: np.ndarray,
    keep: np.ndarray,
    scale: np.float32,
    dense: np.ndarray,
    span: int,
    order: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fills a tile of `out` at a time, from `span` rows of `dense` at a time."""
    for part in numba.prange(len(bounds) - 1):
        one = np.uint64(1)
        cursors = np.empty(_TILE_ROWS, np.uint64)
        picked, factors = np.empty(64, np.uint64), np.empty(64, np.float32)
        for tile in range(bounds[part], bounds[part + 1], _TILE_ROWS):
            for limit in range(span, max(len(dense), 1) + span, span):
                for i in range(min(_TILE_ROWS, bounds[part + 1] - tile)):
                    row = order[tile + i]
                    if limit == span:
                        cursors[i] = starts[row]
                        for j in range(out.shape[1]):
                            out[row, j] = 0
                    at, end = cursors[i], np.uint64(starts[row + 1])
                    while at < end and columns[at] < limit:
                        # Up to 64 values' fates go into a word first: a branch on each is slow.
                        first, kept, bit = at, np.uint64(0), one
                        while at < end and columns[at] < limit and bit:
                            kept |= bit * keep[np.uint64(entries[at])] if len(keep) else bit
                            at, bit = at + one, bit << one
                        count = 0
                        while kept:
                            entry = first + lowest_bit(kept)
                            picked[count], factors[count] = columns[entry], values[entry] * scale
                            kept, count = kept & (kept - one), count + 1
                        if out.shape[1] < _WIDE:
                            add_rows(out, row, dense, picked, factors, 0, count)
                        else:
                            count = _add_groups(out, row, dense, picked, factors, count, 8)
                            count = _add_groups(out, row, dense, picked, factors, count, 4)
                            count = _add_groups(out, row, dense, picked, factors, count, 2)
                            count = _add_groups(out, row, dense, picked, factors, count, 1)
                    cursors[i] = at


@inlined
def _add_groups(
    out: np.ndarray,
    row: int,
    dense: np.ndarray,
    picked: np.ndarray,
    factors: np.ndarray,
    count: int,
    size: int,
) -> int:
    """`add_rows` for wide rows, `size` at a time and from end to end, as suits the prefetcher.

    Returns how many are left. It vectorises only inside a `prange`, where arrays cannot alias.
    """
    while count >= size:
        count -= size
        for j in range(out.shape[1]):
            total = out[row, j]
            for i in range(size):
                total += factors[np.uint64(count + i)] * dense[picked[np.uint64(count + i)], j]
            out[row, j] = total
    return count
