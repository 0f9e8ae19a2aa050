"""The sum of a function of the rate over listed pairs of nodes, with its gradient."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd.compute.simd import add_rows, dot_rows, spread_row
from sbmcd.neural.primitives.backend import as_array, empty, is_tuned, kernel, thread_bounds
from sbmcd.neural.primitives.rates import Pairs, pair_rates

RATE_FLOOR = 1e-20
RATE_CEILING = 1 - 2.0**-20
"""Bounds on a rate inside a logarithm. Both hold in float32."""


class Term(NamedTuple):
    """What a pair of weight w and rate r costs, as the coefficients of

    log * w * ln(r) + complement * ln(1 - r) + linear * r + square * r^2.
    """

    log: float = 0.0
    complement: float = 0.0
    linear: float = 0.0
    square: float = 0.0

    def times(self, factor: float) -> Term:
        return Term(*(factor * own for own in self))

    def plus(self, other: Term) -> Term:
        return Term(*(own + added for own, added in zip(self, other, strict=True)))


def sum_over_pairs(pairs: Pairs, source: Tensor, target: Tensor, term: Term) -> Tensor:
    """The sum of `term` over the pairs (u, v), whose rate is source[u] . target[v].

    Both factors are nodes x width. It holds a few numbers per pair, at any width.
    """
    if source.shape != target.shape or len(source) != len(pairs.starts) - 1:
        raise ValueError(f"factors of shapes {source.shape} and {target.shape} fit no such pairs")
    if is_tuned(source):
        return _Fused.apply(pairs, source, target, term)
    rate = pair_rates(pairs, source, target)
    cost = rate * (term.linear + term.square * rate)
    if term.log:
        cost = cost + term.log * pairs.weights * rate.clamp(min=RATE_FLOOR).log()
    if term.complement:
        cost = cost + term.complement * torch.log1p(-rate.clamp(max=RATE_CEILING))
    return cost.sum()


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pairs: Pairs, source: Tensor, target: Tensor, term: Term) -> Tensor:
        starts, targets = pairs.starts.numpy(), pairs.targets.numpy()
        for_source, for_target = empty(*source.shape).zero_(), empty(*target.shape).zero_()
        slopes, bounds = empty(len(targets)).zero_().numpy(), thread_bounds(starts)
        costs = np.empty(len(bounds) - 1)
        _cost_and_gradient(
            starts,
            targets,
            pairs.weights.numpy(),
            as_array(source),
            as_array(target),
            np.array(term, np.float64),
            bounds,
            costs,
            slopes,
            for_source.numpy(),
            for_target.numpy(),
        )
        context.save_for_backward(for_source, for_target)
        return source.new_tensor(costs.sum())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor, None]:
        for_source, for_target = context.saved_tensors
        return None, for_source * gradients[0], for_target * gradients[0], None


@kernel
def _cost_and_gradient(
    starts: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    term: np.ndarray,
    bounds: np.ndarray,
    costs: np.ndarray,
    slopes: np.ndarray,
    for_source: np.ndarray,
    for_target: np.ndarray,
) -> None:
    """Each thread owns a range of sources, then one of targets, so that no two write one row."""
    nodes, parts = len(source), len(costs)
    log, complement, linear, square = term[0], term[1], term[2], term[3]
    for part in numba.prange(parts):
        cost = 0.0
        for u in range(bounds[part], bounds[part + 1]):
            dot_rows(source, u, target, targets, slopes, starts[u], starts[u + 1])
            for pair in range(starts[u], starts[u + 1]):
                rate = np.float64(slopes[pair])
                cost += rate * (linear + square * rate)
                slope = linear + 2 * square * rate
                if log:
                    cost += log * weights[pair] * math.log(np.float32(max(rate, RATE_FLOOR)))
                    slope += log * weights[pair] / rate if rate >= RATE_FLOOR else 0.0
                if complement:
                    cost += complement * math.log1p(-min(rate, RATE_CEILING))
                    slope -= complement / (1 - rate) if rate <= RATE_CEILING else 0.0
                slopes[pair] = slope
            add_rows(for_source, u, target, targets, slopes, starts[u], starts[u + 1])
        costs[part] = cost
    for part in numba.prange(parts):
        lowest, limit = nodes * part // parts, nodes * (part + 1) // parts
        for u in range(nodes):
            first = last = starts[u]
            for pair in range(starts[u], starts[u + 1]):
                first += targets[pair] < lowest
                last += targets[pair] < limit
            spread_row(source, u, for_target, targets, slopes, first, last)
