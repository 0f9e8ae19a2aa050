"""Batch normalisation (Ioffe and Szegedy 2015) over the rows of all shards."""

import torch
from torch import Tensor
from torch.nn import functional

from sbmcd.neural.primitives.shard import WHOLE, Shard

EPSILON = 1e-5


def momentum_at(step: int) -> float:
    """The first ten steps count evenly, so that a short training forgets the initial 0 and 1."""
    return max(0.1, 1 / step)


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_variance: Tensor,
    weight: Tensor,
    bias: Tensor,
    momentum: float = 0.0,
    shard: Shard = WHOLE,
) -> Tensor:
    """With a momentum, by the statistics of x, which the running ones follow; else by those."""
    if shard.is_whole or not momentum:
        state = running_mean, running_variance, weight, bias
        return functional.batch_norm(x, *state, momentum > 0, momentum, EPSILON)
    rows = shard.total(len(x))
    mean = shard.sum(x.sum(0)) / rows
    centred = x - mean
    variance = shard.sum(centred.square().sum(0)) / rows
    with torch.no_grad():
        running_mean.lerp_(mean, momentum)
        running_variance.lerp_(variance * (rows / max(rows - 1, 1)), momentum)
    return centred * (weight * (variance + EPSILON).rsqrt()) + bias
