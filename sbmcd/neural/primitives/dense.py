"""Dense products of a matrix that takes no gradient."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from sbmcd.neural.primitives.backend import is_tuned


class DenseMatrix:
    """A constant, with its transpose built once for the backward pass."""

    def __init__(self, values: Tensor) -> None:
        self.values = values

    @cached_property
    def transposed(self) -> Tensor:
        return self.values.T.contiguous()

    def __matmul__(self, weight: Tensor) -> Tensor:
        if is_tuned(weight) and self.values.numel() and _has_onednn():
            return _Product.apply(self, weight)
        return self.values @ weight


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: DenseMatrix, weight: Tensor) -> Tensor:
        context.matrix = matrix
        return _multiply(matrix.values, weight)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, _multiply(context.matrix.transposed, gradients[0])


def _has_onednn() -> bool:
    """Where torch would call MKL, which is half as fast on AMD's processors."""
    return torch.backends.mkl.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _multiply(left: Tensor, right: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right.contiguous().T, None, "none", [], "")
