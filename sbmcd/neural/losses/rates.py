"""The dot products of listed pairs of nodes, for a loss to pass through any function."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd.compute.simd import add_rows, dot_rows, spread_row
from sbmcd.neural.primitives.backend import as_array, is_tuned, kernel
from sbmcd.neural.primitives.pairs import Pairs


def pair_rates(pairs: Pairs, values: Tensor) -> Tensor:
    """values[u] . values[v] for each pair (u, v). The CPU's version holds one number per pair."""
    if values.ndim != 2 or len(values) != len(pairs.starts) - 1:
        raise ValueError(f"values of shape {tuple(values.shape)} have no row for each node")
    if is_tuned(values):
        return _Rates.apply(pairs.starts.numpy(), pairs.targets.numpy(), values)
    sources = torch.repeat_interleave(pairs.starts.diff(), output_size=len(pairs.targets))
    return (values.index_select(0, sources) * values.index_select(0, pairs.targets)).sum(1)


class _Rates(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, starts: np.ndarray, targets: np.ndarray, values: Tensor) -> Tensor:
        context.pairs = starts, targets
        context.save_for_backward(values)
        rates = values.new_zeros(len(targets))
        _forward(starts, targets, as_array(values), rates.numpy())
        return rates

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        (values,), (starts, targets) = context.saved_tensors, context.pairs
        out = values.new_zeros(values.shape)
        _backward(starts, targets, as_array(values), as_array(gradients[0]), out.numpy())
        return None, None, out


@kernel
def _forward(starts: np.ndarray, targets: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for node in numba.prange(len(values)):
        u = np.int64(node)
        dot_rows(values, u, values, targets, out, starts[u], starts[u + 1])


@kernel
def _backward(
    starts: np.ndarray, targets: np.ndarray, values: np.ndarray, slopes: np.ndarray, out: np.ndarray
) -> None:
    for node in numba.prange(len(values)):
        u = np.int64(node)
        add_rows(out, u, values, targets, slopes, starts[u], starts[u + 1])
    for source in range(len(values)):
        spread_row(values, source, out, targets, slopes, starts[source], starts[source + 1])
