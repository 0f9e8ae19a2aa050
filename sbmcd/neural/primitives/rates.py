"""The dot products of listed pairs of nodes, for a loss to pass through any function."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd.compute.simd import add_rows, dot_rows, spread_row
from sbmcd.neural.primitives.backend import as_array, is_tuned, kernel

CHUNK_CELLS = 1 << 24
"""Of the rows that the portable version gathers at once."""


@dataclass(frozen=True)
class Pairs:
    """Ordered pairs of nodes, sorted by source and then by target, as in a CSR matrix."""

    starts: Tensor
    targets: Tensor
    weights: Tensor


def pair_rates(pairs: Pairs, source: Tensor, target: Tensor) -> Tensor:
    """source[u] . target[v] for each pair (u, v), from two factors of nodes x width.

    On any device it holds one number per pair, and not the rows that it multiplies.
    """
    if source.ndim != 2 or source.shape != target.shape or len(source) != len(pairs.starts) - 1:
        raise ValueError(f"factors of shapes {source.shape} and {target.shape} fit no such pairs")
    return (_Tuned if is_tuned(source) else _Portable).apply(pairs, source, target)


class _Portable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pairs: Pairs, source: Tensor, target: Tensor) -> Tensor:
        sources = torch.repeat_interleave(pairs.starts.diff(), output_size=len(pairs.targets))
        context.save_for_backward(source, target, sources, pairs.targets)
        rates = source.new_empty(len(sources))
        for u, v, out in _chunks(source.shape[1], sources, pairs.targets, rates):
            torch.sum(source.index_select(0, u).mul_(target.index_select(0, v)), 1, out=out)
        return rates

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        source, target, sources, targets = context.saved_tensors
        for_source, for_target = source.new_zeros(source.shape), target.new_zeros(target.shape)
        for u, v, slopes in _chunks(source.shape[1], sources, targets, gradients[0][:, None]):
            for_source.index_add_(0, u, target.index_select(0, v).mul_(slopes))
            for_target.index_add_(0, v, source.index_select(0, u).mul_(slopes))
        return None, for_source, for_target


def _chunks(width: int, *by_pair: Tensor) -> Iterator[tuple[Tensor, ...]]:
    size = max(CHUNK_CELLS // max(width, 1), 1)
    return zip(*(each.split(size) for each in by_pair), strict=True)


class _Tuned(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pairs: Pairs, source: Tensor, target: Tensor) -> Tensor:
        context.pairs = pairs.starts.numpy(), pairs.targets.numpy()
        context.save_for_backward(source, target)
        rates = source.new_zeros(len(pairs.targets))
        _forward(*context.pairs, as_array(source), as_array(target), rates.numpy())
        return rates

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        source, target = map(as_array, context.saved_tensors)
        for_source, for_target = np.zeros_like(source), np.zeros_like(target)
        _backward(*context.pairs, source, target, as_array(gradients[0]), for_source, for_target)
        return None, torch.from_numpy(for_source), torch.from_numpy(for_target)


@kernel
def _forward(
    starts: np.ndarray, targets: np.ndarray, source: np.ndarray, target: np.ndarray, out: np.ndarray
) -> None:
    for node in numba.prange(len(source)):
        u = np.int64(node)
        dot_rows(source, u, target, targets, out, starts[u], starts[u + 1])


@kernel
def _backward(
    starts: np.ndarray,
    targets: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    slopes: np.ndarray,
    for_source: np.ndarray,
    for_target: np.ndarray,
) -> None:
    for node in numba.prange(len(source)):
        u = np.int64(node)
        add_rows(for_source, u, target, targets, slopes, starts[u], starts[u + 1])
    for at in range(len(source)):
        spread_row(source, at, for_target, targets, slopes, starts[at], starts[at + 1])
