"""Reparameterised draws and Kullback-Leibler divergences, each for every element of its input."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from sbmcd.neural.primitives.dropout import device_generator

_MARGIN = 1e-4
"""Uniform draws keep this far from 0 and 1, so that their logarithms stay small."""


class Noise:
    """The parameter-free randomness of a reparameterisation, in the shape of a given tensor."""

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def normal(self, like: Tensor) -> Tensor:
        seeded = device_generator(self.generator, like.device)
        return torch.empty_like(like).normal_(generator=seeded)

    def uniform(self, like: Tensor) -> Tensor:
        seeded = device_generator(self.generator, like.device)
        return torch.empty_like(like).uniform_(_MARGIN, 1 - _MARGIN, generator=seeded)


def normal_divergence(mean: Tensor, log_deviation: Tensor) -> Tensor:
    """KL(Normal(mean, deviation^2) || Normal(0, 1))."""
    return 0.5 * (mean**2 + (2 * log_deviation).exp() - 1) - log_deviation


def log_kumaraswamy(a: Tensor, b: Tensor, uniform: Tensor) -> Tensor:
    """ln v for a draw v of Kumaraswamy(a, b), whose survival function is (1 - v^a)^b."""
    return (-torch.expm1(uniform.log() / b)).log() / a


def kumaraswamy_divergence(a: Tensor, b: Tensor, alpha: float) -> Tensor:
    """KL(Kumaraswamy(a, b) || Beta(alpha, 1)), which needs no series at this prior."""
    mean_log = -(np.euler_gamma + torch.digamma(b) + 1 / b) / a
    return (a - alpha) * mean_log + (a * b / alpha).log() - (b - 1) / b


def concrete_log_density(draw: Tensor, logits: Tensor, temperature: float) -> Tensor:
    """Of a binary Concrete variable before its sigmoid: (logits + logistic noise) / temperature."""
    shifted = logits - temperature * draw
    return math.log(temperature) + shifted - 2 * softplus(shifted)
