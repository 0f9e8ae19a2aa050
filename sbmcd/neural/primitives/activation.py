"""Batch normalisation, ReLU and dropout as one step."""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.neural.primitives.backend import as_array, empty, is_tuned, threaded_kernel
from sbmcd.neural.primitives.dropout import keep_mask

_EPSILON = 1e-5
_MOMENTUM = 0.1
_CHUNK_ROWS = 256
_NO_MASK = np.empty((0, 0), np.uint8)


class NormReluDropout(nn.Module):
    """dropout(relu(weight * (x - mean) / sqrt(variance + 1e-5) + bias)), for nodes x width.

    Batch normalisation is that of Ioffe and Szegedy (2015). Its running statistics are the plain
    mean of the first ten steps and move with momentum 0.1 from there, so that a short training
    leaves no trace of their initial 0 and 1.
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, width: int, dropout: float, generator: np.random.Generator) -> None:
        super().__init__()
        self.dropout, self.generator, self.steps = dropout, generator, 0
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        state = self.mean, self.variance, self.weight, self.bias
        if not self.training:
            return functional.batch_norm(x, *state, eps=_EPSILON).relu_()
        self.steps += 1
        momentum = max(_MOMENTUM, 1 / self.steps)
        keep, scale = keep_mask(x.shape, self.dropout, self.generator, x.device)
        if is_tuned(x):
            return _Fused.apply(x, *state, momentum, keep.numpy(), scale)
        return functional.batch_norm(x, *state, True, momentum, _EPSILON).relu_() * keep * scale


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        running_mean: Tensor,
        running_variance: Tensor,
        weight: Tensor,
        bias: Tensor,
        momentum: float,
        mask: np.ndarray,
        scale: float,
    ) -> Tensor:
        values, nodes = as_array(x), len(x)
        # Moments about a rough mean, since those about zero cancel in float32.
        origin = values[:: math.ceil(nodes / 16)].mean(0)
        shift, square = _column_sums(values, origin, values, _NO_MASK) / nodes
        mean, variance = _single(origin + shift), np.maximum(square - shift**2, 0)
        unbiased = _single(variance * nodes / max(nodes - 1, 1))
        running_mean.lerp_(torch.from_numpy(mean), momentum)
        running_variance.lerp_(torch.from_numpy(unbiased), momentum)

        precision = (variance + _EPSILON) ** -0.5
        gain = _single(as_array(weight) * precision * scale)
        out = empty(*x.shape)
        _activate(values, mean, gain, _single(as_array(bias) * scale), mask, out.numpy())
        context.save_for_backward(x)
        context.state = mean, precision, gain, mask, scale
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        mean, precision, gain, mask, scale = context.state
        values, gradient = as_array(context.saved_tensors[0]), as_array(gradients[0])
        total, moment = _column_sums(values, mean, gradient, mask)
        offset = _single(gain * total / len(values))
        slope = _single(gain * moment * precision**2 / len(values))
        out = empty(*values.shape)
        _input_gradient(values, mean, gradient, mask, gain, offset, slope, out.numpy())
        for_weight = torch.from_numpy(_single(moment * precision * scale))
        for_bias = torch.from_numpy(_single(total * scale))
        return out, None, None, for_weight, for_bias, None, None, None


def _single(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32)


def _column_sums(
    x: np.ndarray, origin: np.ndarray, gradient: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """Sums of y and y * (x - origin), 2 x width: y is gradient * mask, or unmasked x - origin."""
    chunks = np.zeros((math.ceil(len(x) / _CHUNK_ROWS), 2, x.shape[1]), np.float32)
    _sum_chunks(x, origin, gradient, mask, chunks)
    return chunks.sum(0, dtype=np.float64)


@threaded_kernel
def _sum_chunks(
    x: np.ndarray, origin: np.ndarray, gradient: np.ndarray, mask: np.ndarray, out: np.ndarray
) -> None:
    for chunk in numba.prange(len(out)):
        for row in range(chunk * _CHUNK_ROWS, min((chunk + 1) * _CHUNK_ROWS, len(x))):
            for j in range(x.shape[1]):
                centred = x[row, j] - origin[j]
                y = gradient[row, j] * np.float32(mask[row, j]) if len(mask) else centred
                out[chunk, 0, j] += y
                out[chunk, 1, j] += y * centred


@threaded_kernel
def _activate(
    x: np.ndarray,
    mean: np.ndarray,
    gain: np.ndarray,
    bias: np.ndarray,
    mask: np.ndarray,
    out: np.ndarray,
) -> None:
    """Also clears `mask` where the ReLU is off, which is all that the backward pass needs."""
    for row in numba.prange(len(x)):
        for j in range(x.shape[1]):
            y = (x[row, j] - mean[j]) * gain[j] + bias[j]
            on = mask[row, j] & np.uint8(y > 0)
            mask[row, j] = on
            out[row, j] = y * np.float32(on)


@threaded_kernel
def _input_gradient(
    x: np.ndarray,
    mean: np.ndarray,
    gradient: np.ndarray,
    mask: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    slope: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in numba.prange(len(x)):
        for j in range(x.shape[1]):
            passed = gradient[row, j] * np.float32(mask[row, j]) * gain[j]
            out[row, j] = passed - offset[j] - (x[row, j] - mean[j]) * slope[j]
