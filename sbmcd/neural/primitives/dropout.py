"""Dropout by random bits, on dense tensors and on a sparse matrix's stored values."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.primitives.sparse import SparseMatrix

_LEVELS = 256


def device_generator(
    generator: np.random.Generator, device: torch.device, stream: int = 0
) -> torch.Generator:
    """A torch generator on the device, seeded by one draw."""
    return torch.Generator(device).manual_seed(int(generator.integers(2**63)) + stream)


def keep_bits(
    shape: tuple[int, ...],
    rate: float,
    generator: np.random.Generator,
    margins: tuple[int, int] = (0, 0),
) -> tuple[np.ndarray, float]:
    """Words of bits that are 0 with probability `rate`, and the factor that restores the mean.

    The rate is rounded to a multiple of 1/256. Each binary digit of it costs one random bit per
    value: OR with a fair bit takes a probability p to (1 + p) / 2, AND to p / 2.

    The rows that other processes hold, `margins` before and after these, draw their bits too. So
    a row's bits do not depend on the number of processes.
    """
    first, count, rest = (
        rows * math.prod(shape[1:]) for rows in (margins[0], shape[0], margins[1])
    )
    if (kept := _kept(rate)) == _LEVELS:
        return np.full(math.ceil(count / 64), 2**64 - 1, np.uint64), 1.0
    start, stop, size = first // 64, -(-(first + count) // 64), -(-(first + count + rest) // 64)
    words: np.ndarray = np.zeros(stop - start, np.uint64)
    for digit in reversed(f"{kept:08b}".rstrip("0")):
        fair = generator.integers(2**64, size=size, dtype=np.uint64)[start:stop]
        words = words | fair if digit == "1" else words & fair
    if shift := first % 64:
        words = words >> shift | np.roll(words, -1) << 64 - shift
    return words, _LEVELS / kept


def keep_mask(
    shape: tuple[int, ...],
    rate: float,
    generator: np.random.Generator,
    device: torch.device,
    margins: tuple[int, int] = (0, 0),
) -> tuple[Tensor, float]:
    """`keep_bits` with a byte for each bit. A GPU draws its own, in a stream for each process."""
    if device.type == "cpu":
        words, scale = keep_bits(shape, rate, generator, margins)
        mask = np.unpackbits(words.view(np.uint8), count=math.prod(shape), bitorder="little")
        return torch.from_numpy(mask.reshape(shape)), scale
    keep = torch.empty(shape, dtype=torch.uint8, device=device)
    if (kept := _kept(rate)) == _LEVELS:
        return keep.fill_(1), 1.0
    seeded = device_generator(generator, device, margins[0])
    return keep.bernoulli_(kept / _LEVELS, generator=seeded), _LEVELS / kept


def _kept(rate: float) -> int:
    return max(round((1 - rate) * _LEVELS), 1)


def dropout(
    inputs: Tensor | SparseMatrix, rate: float, generator: np.random.Generator, shard: Shard = WHOLE
) -> Tensor | SparseMatrix:
    """Zeroes each value with probability `rate`, and scales the rest to keep the expectation."""
    if rate == 0:
        return inputs
    if isinstance(inputs, Tensor):
        keep, scale = keep_mask(inputs.shape, rate, generator, inputs.device, shard.margins)
        return keep.to(inputs.dtype).mul_(scale).mul_(inputs)
    values = inputs.rows.values
    keep, scale = keep_mask(values.shape, rate, generator, values.device, inputs.margins)
    if inputs.keep is not None:
        keep &= inputs.keep
    return replace(inputs, keep=keep, scale=scale * inputs.scale)
