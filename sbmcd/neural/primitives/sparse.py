"""A constant CSR matrix, and its differentiable product with a dense one."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from sbmcd.compute.products import with_values
from sbmcd.neural.primitives.backend import as_tensor, is_tuned
from sbmcd.neural.primitives.tiles import Tiles
from sbmcd.neural.primitives.wide import WIDE, wide_product


class Rows:
    """The arrays of a CSR matrix with sorted columns. Those that only training needs come late."""

    def __init__(
        self,
        matrix: sparse.csr_array,
        device: torch.device | str,
        dtype: torch.dtype,
        entries: np.ndarray | None = None,
    ) -> None:
        self.matrix, self._entries = matrix, entries
        index = torch.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else torch.int64
        self.starts = as_tensor(matrix.indptr, index, device)
        self.columns = as_tensor(matrix.indices, index, device)
        self.values = as_tensor(matrix.data, dtype, device)

    @cached_property
    def entries(self) -> Tensor:
        """Of a transpose: where each value lay before, and so lies in its dropout mask."""
        assert self._entries is not None
        return as_tensor(self._entries, self.columns.dtype, self.columns.device)

    @cached_property
    def tiled(self) -> tuple[Tiles, Tensor]:
        """On the CPU: the tiles, and the values in their order."""
        tiles = Tiles.of(self.matrix)
        return tiles, self.values.index_select(0, torch.from_numpy(tiles.entries))

    @cached_property
    def transposed(self) -> Rows:
        entries = np.arange(self.matrix.nnz, dtype=self.matrix.indptr.dtype)
        layout = with_values(self.matrix, entries).T.tocsr()
        matrix = with_values(layout, self.matrix.data[layout.data])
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
        return chain_product([self], dense)

    def arrays(self) -> tuple[Tensor, Tensor, Tensor]:
        """The starts, the columns, and the values after dropout."""
        rows, values = self.rows, self.rows.values
        if (keep := self.keep) is not None:
            keep = keep.index_select(0, rows.entries) if self.original else keep
            values = keep.to(values.dtype).mul_(self.scale).mul_(values)
        return rows.starts, rows.columns, values

    def tiled(self) -> tuple[Tiles, Tensor]:
        """The tiles, and the values after dropout in their order."""
        tiles, values = self.rows.tiled
        if self.keep is not None:
            values = self.arrays()[2].index_select(0, torch.from_numpy(tiles.entries))
        return tiles, values


def chain_product(matrices: Sequence[SparseMatrix], dense: Tensor) -> Tensor:
    """matrices[0] @ (matrices[1] @ (... @ dense))."""
    shapes = [*(each.shape for each in matrices[1:]), dense.shape]
    for matrix, shape in zip(matrices, shapes, strict=True):
        if len(shape) != 2 or shape[0] != matrix.shape[1]:
            raise ValueError(f"cannot multiply {matrix.shape} by {tuple(shape)}")
    return _Product.apply(matrices, dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrices: Sequence[SparseMatrix], dense: Tensor) -> Tensor:
        context.matrices = matrices
        if is_tuned(dense) and dense.shape[1] >= WIDE and all(each.shape[1] for each in matrices):
            return wide_product([each.tiled() for each in reversed(matrices)], dense)
        for matrix in reversed(matrices):
            dense = csr_product(*matrix.arrays(), dense)
        return dense

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        transposes = [each.transpose() for each in reversed(context.matrices)]
        return None, chain_product(transposes, gradients[0])


def csr_product(starts: Tensor, columns: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    """A CSR matrix times `dense`, without a gradient."""
    dense = dense.detach().contiguous()
    if not is_tuned(dense) or not dense.numel():
        return csr_tensor(starts, columns, values, len(dense)) @ dense
    # It is the same sum, and faster than torch's sparse product.
    return embedding_bag(
        columns, dense, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


def csr_tensor(starts: Tensor, columns: Tensor, values: Tensor, width: int) -> Tensor:
    shape = len(starts) - 1, width
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
        return torch.sparse_csr_tensor(starts, columns, values, shape, check_invariants=False)
