"""The sum of a function of the rate over listed pairs of nodes, with its gradient."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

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
    return _Cost.apply(pair_rates(pairs, source, target), pairs.weights, term)


class _Cost(torch.autograd.Function):
    """Keeps only the slopes, where autograd would keep each step's result."""

    @staticmethod
    def forward(context: Any, rates: Tensor, weights: Tensor, term: Term) -> Tensor:
        cost, slopes = term.linear * rates.sum(), torch.full_like(rates, term.linear)
        if term.square:
            cost += term.square * rates.square().sum()
            slopes.add_(rates, alpha=2 * term.square)
        # A rate beyond its bound has no slope, as if divided by infinity.
        if term.log:
            cost += term.log * rates.clamp(min=RATE_FLOOR).log_().mul_(weights).sum()
            slopes.addcdiv_(weights, torch.threshold(rates, RATE_FLOOR, torch.inf), value=term.log)
        if term.complement:
            cost += term.complement * rates.clamp(max=RATE_CEILING).neg_().log1p_().sum()
            rest = torch.threshold_(1 - rates, 1 - RATE_CEILING, torch.inf)
            slopes.sub_(rest.reciprocal_(), alpha=term.complement)
        context.save_for_backward(slopes)
        return cost

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.saved_tensors[0] * gradients[0], None, None
