"""The dot products of listed pairs of nodes, for a loss to pass through any function."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from sbmcd.neural.primitives.backend import is_tuned
from sbmcd.neural.primitives.sparse import csr_product, csr_tensor

CHUNK_CELLS = 1 << 24
"""Of the rows that the portable version gathers at once."""


@dataclass(frozen=True)
class Pairs:
    """Ordered pairs of nodes, sorted by source and then by target, as in a CSR matrix."""

    starts: Tensor
    targets: Tensor
    weights: Tensor

    @cached_property
    def by_target(self) -> tuple[Tensor, ...]:
        """On the CPU: the starts and the sources of the transpose, and where its pairs lie here."""
        starts, targets, nodes = self.starts.numpy(), self.targets.numpy(), len(self.starts) - 1
        places = np.arange(len(targets), dtype=targets.dtype)
        turned = sparse.csr_array((places, targets, starts), (nodes, nodes)).tocsc()
        return tuple(map(torch.from_numpy, (turned.indptr, turned.indices, turned.data)))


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
        context.pairs = pairs
        context.save_for_backward(source, target)
        rates = source.new_zeros(len(pairs.targets))
        listed = csr_tensor(pairs.starts, pairs.targets, rates, len(target))
        torch.sparse.sampled_addmm(listed, source.contiguous(), target.contiguous().T, out=listed)
        return rates

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        (source, target), pairs = context.saved_tensors, context.pairs
        (starts, sources, places), slopes = pairs.by_target, gradients[0].contiguous()
        return (
            None,
            csr_product(pairs.starts, pairs.targets, slopes, target),
            csr_product(starts, sources, slopes.index_select(0, places), source),
        )
