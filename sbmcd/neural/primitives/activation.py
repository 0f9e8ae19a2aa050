"""Batch normalisation, ReLU and dropout as one step with the product that follows them."""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from sbmcd.compute.memory import LINE, prefetch
from sbmcd.neural.primitives.backend import (
    as_array,
    empty,
    inlined,
    is_tuned,
    kernel,
    thread_bounds,
)
from sbmcd.neural.primitives.bits import bits_from, lowest_bit, transpose_bits
from sbmcd.neural.primitives.dropout import keep_bits, keep_mask
from sbmcd.neural.primitives.norm import EPSILON, batch_norm, momentum_at
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.primitives.vectors import (
    LANES,
    add,
    add_product,
    dot,
    filled,
    load,
    positive_bits,
    store,
)

FUSED_WIDTH = 64
"""Below it, the kernels save less than they take to compile."""
_CHUNK_ROWS = 256


class NormReluDropout(nn.Module):
    """dropout(relu(weight * (x - mean) / sqrt(variance + 1e-5) + bias)), for nodes x width.

    Batch normalisation is that of Ioffe and Szegedy (2015), over the rows of all shards.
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

    def forward(self, x: Tensor, matrix: Tensor | None = None, shard: Shard = WHOLE) -> Tensor:
        """The activations, or their product with `matrix`, width x outputs.

        Given the matrix, a wide layer's training on the CPU is fused: it stores no activation, and
        spends nothing on those that are zero, which are three in four at a dropout of 0.5.
        """
        state = self.mean, self.variance, self.weight, self.bias
        if self.training:
            self.steps += 1
            momentum = momentum_at(self.steps)
            if matrix is not None and is_tuned(x) and x.shape[1] >= FUSED_WIDTH:
                return self._fused(x, matrix, momentum, shard)
            keep, scale = keep_mask(x.shape, self.dropout, self.generator, x.device, shard.margins)
            x = batch_norm(x, *state, momentum, shard).relu_()
            x = keep.to(x.dtype).mul_(scale).mul_(x) if self.dropout else x
        else:
            x = batch_norm(x, *state).relu_()
        return x if matrix is None else x @ matrix

    def _fused(self, x: Tensor, matrix: Tensor, momentum: float, shard: Shard) -> Tensor:
        if not x.shape[1] == len(self.mean) == len(matrix):
            raise ValueError(f"shapes {x.shape} and {matrix.shape} need width {len(self.mean)}")
        rows = shard.total(len(x))
        own_mean, own_variance = _moments(as_array(x))
        mean = shard.world.sum(own_mean * (len(x) / rows))
        variance = shard.world.sum((own_variance + (own_mean - mean) ** 2) * (len(x) / rows))
        unbiased = variance * (rows / max(rows - 1, 1))
        for running, new in (self.mean.numpy(), mean), (self.variance.numpy(), unbiased):
            running += momentum * (new - running)
        keep, scale = keep_bits(x.shape, self.dropout, self.generator, shard.margins)
        constants = mean, 1 / np.sqrt(variance + EPSILON), keep.view(np.int64), scale, shard
        return _Fused.apply(constants, x, self.weight, self.bias, matrix)


def _moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and variance, summed about a rough mean lest float32 cancel."""
    if not len(x):
        return x.sum(0), x.sum(0)
    origin = x[:: math.ceil(len(x) / 16)].mean(0)
    chunks = np.zeros((math.ceil(len(x) / _CHUNK_ROWS), 2, x.shape[1]), np.float32)
    _sum_powers(x, origin, chunks)
    shift, square = chunks.sum(0, dtype=np.float64) / len(x)
    return (origin + shift).astype(np.float32), np.maximum(square - shift**2, 0, dtype=np.float32)


def _in_vectors(matrix: np.ndarray) -> np.ndarray:
    """An aligned copy, with zeros that fill each row to whole vectors."""
    height, width = matrix.shape
    padded = empty(height, width + -width % LANES).numpy()
    padded[:, :width], padded[:, width:] = matrix, 0
    return padded


class _Fused(torch.autograd.Function):
    """Keeps a bit for each unit of each row, which is set if it is active: positive and kept."""

    @staticmethod
    def forward(context: Any, constants: tuple, *inputs: Tensor) -> Tensor:
        mean, precision, keep, scale, context.shard = constants
        x, weight, bias, matrix = map(as_array, inputs)
        gain, matrix = weight * precision, matrix * scale
        # The backward pass takes blocks of 64 x 64 bits.
        active = np.zeros((len(x) + -len(x) % 64, math.ceil(len(mean) / 64)), np.int64)
        bounds, out = thread_bounds(range(len(x) + 1)), empty(len(x), matrix.shape[1])
        _forward(bounds, x, keep, mean, gain, bias, _in_vectors(matrix), active, out.numpy())
        context.save_for_backward(inputs[0])
        context.state = mean, precision, gain, bias.copy(), matrix, scale, active
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        mean, precision, gain, bias, matrix, scale, active = context.state
        x, gradient = as_array(context.saved_tensors[0]), _in_vectors(as_array(gradients[0]))
        bounds = thread_bounds(range(len(active) // 64 + 1))
        sums = np.zeros((len(bounds) - 1, 2, len(mean), gradient.shape[1]), np.float32)
        _sum_gradients(bounds, x, mean, active, gradient, sums)
        plain, weighted = sums = sums.sum(0)[..., : matrix.shape[1]]
        for_matrix = (scale * gain)[:, None] * weighted + (scale * bias)[:, None] * plain
        total, moment = np.vecdot(sums, matrix)
        everyones, rows = (
            context.shard.world.sum(np.stack([total, moment])),
            context.shard.total(len(x)),
        )
        offset, tilt = gain * everyones[0] / rows, gain * everyones[1] * precision**2 / rows
        for_x, gained = empty(*x.shape), _in_vectors(gain[:, None] * matrix)
        _backward(x, mean, offset, tilt, active, gradient, gained, for_x.numpy())
        return None, for_x, *map(torch.from_numpy, (moment * precision, total, for_matrix))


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
    active: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fills `active`, and `out` with the product. Bit j of a word is its j-th unit."""
    width, outputs = x.shape[1], matrix.shape[1]
    for part in numba.prange(len(bounds) - 1):
        levels, sums = np.empty(64 * active.shape[1], np.float32), np.empty(outputs, np.float32)
        for row in range(bounds[part], bounds[part + 1]):
            for j in range(width):
                levels[j] = (x[row, j] - mean[j]) * gain[j] + bias[j]
            for word in range(active.shape[1]):
                start = 64 * word
                # NaN counts as active, so that it reaches the loss.
                low, high = load(levels, start), load(levels, start + LANES)
                positive = positive_bits(low) | positive_bits(high) << LANES
                active[row, word] = positive & bits_from(keep, row * width + start, width - start)
            for column in range(0, outputs, LANES):
                total = filled(0)
                for word in range(active.shape[1]):
                    _prefetch_word(x, (row + 2) * width + 64 * word)
                    bits = active[row, word]
                    while bits:
                        unit, bits = 64 * word + lowest_bit(bits), bits & (bits - 1)
                        level = filled(levels[np.uint64(unit)])
                        total = add_product(total, level, load(matrix, unit * outputs + column))
                store(sums, column, total)
            for j in range(out.shape[1]):
                out[row, j] = sums[j]


@kernel
def _sum_gradients(
    bounds: np.ndarray,
    x: np.ndarray,
    mean: np.ndarray,
    active: np.ndarray,
    gradient: np.ndarray,
    sums: np.ndarray,
) -> None:
    """By thread and unit, sums `gradient` over the active rows: as it is, and times x - mean."""
    width, outputs = x.shape[1], gradient.shape[1]
    for part in numba.prange(len(bounds) - 1):
        block = np.empty(64, np.int64)
        for top in range(64 * bounds[part], 64 * bounds[part + 1], 64):
            for unit in range(width):
                if unit % 64 == 0:
                    transpose_bits(active, top, unit // 64, block)
                _prefetch_word(x, (top + 64) * width + 64 * unit)
                centre = mean[unit]
                for column in range(0, outputs, LANES):
                    plain, weighted, bits = filled(0), filled(0), block[unit % 64]
                    while bits:
                        row, bits = top + lowest_bit(bits), bits & (bits - 1)
                        above = load(gradient, row * outputs + column)
                        centred = filled(x[np.uint64(row), unit] - centre)
                        plain, weighted = add(plain, above), add_product(weighted, centred, above)
                    at = (2 * np.int64(part) * width + unit) * outputs + column
                    store(sums, at, add(load(sums, at), plain))
                    at += width * outputs
                    store(sums, at, add(load(sums, at), weighted))


@kernel
def _backward(
    x: np.ndarray,
    mean: np.ndarray,
    offset: np.ndarray,
    tilt: np.ndarray,
    active: np.ndarray,
    gradient: np.ndarray,
    matrix: np.ndarray,
    out: np.ndarray,
) -> None:
    """The gradient of x: through the mean and the variance, and then through the active units."""
    width, outputs = x.shape[1], matrix.shape[1]
    for index in numba.prange(len(x)):
        row = np.int64(index)
        for j in range(width):
            out[index, j] = (mean[j] - x[index, j]) * tilt[j] - offset[j]
        for column in range(0, outputs, LANES):
            above = load(gradient, row * outputs + column)
            for word in range(active.shape[1]):
                _prefetch_word(x, (row + 2) * width + 64 * word)
                _prefetch_word(out, (row + 2) * width + 64 * word)
                bits = active[index, word]
                while bits:
                    unit, bits = 64 * word + lowest_bit(bits), bits & (bits - 1)
                    out[index, np.uint64(unit)] += dot(above, load(matrix, unit * outputs + column))


@inlined
def _prefetch_word(array: np.ndarray, index: int) -> None:
    for unit in range(0, 64, LINE):
        prefetch(array, index + unit)
