"""Batch normalisation, ReLU and dropout as one step with the product that follows them."""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.neural.primitives.backend import as_array, empty, is_tuned, kernel, thread_bounds
from sbmcd.neural.primitives.dropout import keep_mask
from sbmcd.neural.primitives.simd import add_rows, dot_rows, lowest_bit, spread_row

_EPSILON = 1e-5
_MOMENTUM = 0.1
_CHUNK_ROWS = 256
_PACK = np.uint64(0x0102040810204080)
"""Multiplying eight bytes of 0 or 1 by this gathers them as the bits of the top byte."""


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

    def forward(self, x: Tensor, matrix: Tensor | None = None) -> Tensor:
        """The activations, or their product with `matrix`, width x outputs.

        Given the matrix, training on the CPU is fused: it never stores the activations, and
        spends nothing on those that are zero, which are three in four at a dropout of 0.5.
        """
        state = self.mean, self.variance, self.weight, self.bias
        if self.training:
            self.steps += 1
            momentum = max(_MOMENTUM, 1 / self.steps)
            keep, scale = keep_mask(x.shape, self.dropout, self.generator, x.device)
            if matrix is not None and is_tuned(x):
                return self._fused(x, matrix * scale, keep, momentum)
            x = functional.batch_norm(x, *state, True, momentum, _EPSILON).relu_()
            x = keep.to(x.dtype).mul_(scale).mul_(x) if self.dropout else x
        else:
            x = functional.batch_norm(x, *state, eps=_EPSILON).relu_()
        return x if matrix is None else x @ matrix

    def _fused(self, x: Tensor, matrix: Tensor, keep: Tensor, momentum: float) -> Tensor:
        if not x.shape[1] == len(self.mean) == len(matrix):
            raise ValueError(f"shapes {x.shape} and {matrix.shape} need width {len(self.mean)}")
        mean, variance = _moments(as_array(x))
        self.mean.lerp_(mean, momentum)
        self.variance.lerp_(variance * (len(x) / max(len(x) - 1, 1)), momentum)
        precision = (variance + _EPSILON).rsqrt()
        # Rows of whole vectors load faster.
        padded = functional.pad(matrix, (0, -matrix.shape[1] % 8))
        out = _Fused.apply(x, self.weight, self.bias, padded, mean, precision, keep)
        return out[:, : matrix.shape[1]]


def _moments(x: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each column's mean and variance, summed about a rough mean lest float32 cancel."""
    origin = x[:: math.ceil(len(x) / 16)].mean(0)
    chunks = np.zeros((math.ceil(len(x) / _CHUNK_ROWS), 2, x.shape[1]), np.float32)
    _sum_powers(x, origin, chunks)
    shift, square = chunks.sum(0, dtype=np.float64) / len(x)
    mean, variance = torch.from_numpy(origin + shift), torch.from_numpy(square - shift**2)
    return mean.float(), variance.clamp(min=0).float()


class _Fused(torch.autograd.Function):
    """Keeps only the active units, with x - mean (`centred`) and the activation (`levels`).

    Row u's lie from spans[u, 0] to spans[u, 1] in these arrays.
    """

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        x, weight, bias, matrix, mean, precision, keep = map(as_array, inputs)
        bounds, spans = thread_bounds(range(len(x) + 1)), np.empty((len(x), 2), np.uint64)
        units, centred, levels = (empty(x.size).numpy() for _ in range(3))
        gain, active = weight * precision, (spans, units.view(np.int32), centred, levels)
        out = empty(len(x), matrix.shape[1]).zero_()
        _forward(bounds, x, keep, mean, gain, bias, matrix, *active, out.numpy())
        context.save_for_backward(inputs[0])
        context.state = bounds, mean, precision, gain, matrix, active
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        bounds, mean, precision, gain, matrix, active = context.state
        x, gradient, parts = as_array(context.saved_tensors[0]), gradients[0], len(bounds) - 1
        slopes = empty(x.size).numpy()
        sums = np.zeros((parts, 2, len(mean)))
        for_matrix = torch.zeros((parts, *matrix.shape), dtype=torch.float32)
        outputs = slopes, sums, for_matrix.numpy()
        _through_product(bounds, as_array(gradient), matrix, *active, *outputs)
        total, moment = sums.sum(0).astype(np.float32)
        offset, tilt = gain * total / len(x), gain * moment * precision**2 / len(x)
        for_x = empty(*x.shape)
        _through_norm(x, mean, gain, offset, tilt, *active[:2], slopes, for_x.numpy())
        for_weight, for_bias = torch.from_numpy(moment * precision), torch.from_numpy(total)
        return for_x, for_weight, for_bias, for_matrix.sum(0), None, None, None


@kernel
def _sum_powers(x: np.ndarray, origin: np.ndarray, out: np.ndarray) -> None:
    for chunk in numba.prange(len(out)):
        for row in range(chunk * _CHUNK_ROWS, min((chunk + 1) * _CHUNK_ROWS, len(x))):
            for j in range(x.shape[1]):
                centred = x[row, j] - origin[j]
                out[chunk, 0, j] += centred
                out[chunk, 1, j] += centred * centred


@kernel
def _forward(
    bounds: np.ndarray,
    x: np.ndarray,
    keep: np.ndarray,
    mean: np.ndarray,
    gain: np.ndarray,
    bias: np.ndarray,
    matrix: np.ndarray,
    spans: np.ndarray,
    units: np.ndarray,
    centred: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
) -> None:
    width = x.shape[1]
    for part in numba.prange(len(bounds) - 1):
        row_centred, row_levels = np.empty(width, np.float32), np.empty(width, np.float32)
        on = np.zeros((width + 63) // 64 * 64, np.uint8)
        octets, one, at = on.view(np.uint64), np.uint64(1), np.uint64(bounds[part] * width)
        for row in range(bounds[part], bounds[part + 1]):
            for j in range(width):
                row_centred[j] = value = x[row, j] - mean[j]
                row_levels[j] = level = value * gain[j] + bias[j]
                # NaN counts as active, so that it reaches the loss.
                on[j] = keep[row, j] & np.uint8(not level <= 0)
            first = at
            for start in range(0, width, 64):
                bits = np.uint64(0)
                for i in range(8):
                    bits |= (octets[start // 8 + i] * _PACK >> np.uint64(56)) << np.uint64(8 * i)
                while bits:
                    unit = np.uint64(start) + lowest_bit(bits)
                    units[at], centred[at], levels[at] = unit, row_centred[unit], row_levels[unit]
                    bits, at = bits & (bits - one), at + one
            add_rows(out, row, matrix, units, levels, first, at)
            spans[row, 0], spans[row, 1] = first, at


@kernel
def _through_product(
    bounds: np.ndarray,
    gradient: np.ndarray,
    matrix: np.ndarray,
    spans: np.ndarray,
    units: np.ndarray,
    centred: np.ndarray,
    levels: np.ndarray,
    slopes: np.ndarray,
    sums: np.ndarray,
    for_matrix: np.ndarray,
) -> None:
    """Each active unit's gradient; by thread, its sums with 1 and `centred`, and the matrix's."""
    for part in numba.prange(len(bounds) - 1):
        own_matrix, totals, moments = for_matrix[part], sums[part, 0], sums[part, 1]
        for row in range(bounds[part], bounds[part + 1]):
            first, last = spans[row, 0], spans[row, 1]
            for at in range(first, last):
                slopes[at] = 0
            dot_rows(gradient, row, matrix, units, slopes, first, last)
            spread_row(gradient, row, own_matrix, units, levels, first, last)
            for at in range(first, last):
                unit, slope, value = np.uint32(units[at]), slopes[at], centred[at]
                totals[unit] += slope
                moments[unit] += slope * value


@kernel
def _through_norm(
    x: np.ndarray,
    mean: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    tilt: np.ndarray,
    spans: np.ndarray,
    units: np.ndarray,
    slopes: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in numba.prange(len(x)):
        for j in range(x.shape[1]):
            out[row, j] = (mean[j] - x[row, j]) * tilt[j] - offset[j]
        for at in range(spans[row, 0], spans[row, 1]):
            unit = np.uint32(units[at])
            out[row, unit] += slopes[at] * gain[unit]
