"""Dropout by random bits, on dense tensors and on a sparse matrix's stored values."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sbmcd.neural.primitives.sparse import SparseMatrix

_LEVELS = 256


def device_generator(generator: np.random.Generator, device: torch.device) -> torch.Generator:
    """A torch generator on the device, seeded by one draw."""
    return torch.Generator(device).manual_seed(int(generator.integers(2**63)))


def keep_bits(count: int, rate: float, generator: np.random.Generator) -> tuple[np.ndarray, float]:
    """Words of bits that are 0 with probability `rate`, and the factor that restores the mean.

    The rate is rounded to a multiple of 1/256. Each binary digit of it costs one random bit per
    value: OR with a fair bit takes a probability p to (1 + p) / 2, AND to p / 2.
    """
    kept, size = _kept(rate), math.ceil(count / 64)
    if kept == _LEVELS:
        return np.full(size, 2**64 - 1, np.uint64), 1.0
    words = np.zeros(size, np.uint64)
    for digit in reversed(f"{kept:08b}".rstrip("0")):
        fair = generator.integers(2**64, size=size, dtype=np.uint64)
        words = words | fair if digit == "1" else words & fair
    return words, _LEVELS / kept


def keep_mask(
    shape: tuple[int, ...], rate: float, generator: np.random.Generator, device: torch.device
) -> tuple[Tensor, float]:
    """`keep_bits` with a byte for each bit, on any device."""
    if device.type == "cpu":
        words, scale = keep_bits(count := math.prod(shape), rate, generator)
        mask = np.unpackbits(words.view(np.uint8), count=count, bitorder="little")
        return torch.from_numpy(mask.reshape(shape)), scale
    if (kept := _kept(rate)) == _LEVELS:
        return torch.ones(shape, dtype=torch.uint8, device=device), 1.0
    draws = torch.rand(shape, generator=device_generator(generator, device), device=device)
    return (draws < kept / _LEVELS).to(torch.uint8), _LEVELS / kept


def _kept(rate: float) -> int:
    return max(round((1 - rate) * _LEVELS), 1)


def dropout(
    inputs: Tensor | SparseMatrix, rate: float, generator: np.random.Generator
) -> Tensor | SparseMatrix:
    """Zeroes each value with probability `rate`, and scales the rest to keep the expectation."""
    if rate == 0:
        return inputs
    if isinstance(inputs, Tensor):
        keep, scale = keep_mask(inputs.shape, rate, generator, inputs.device)
        return keep.to(inputs.dtype).mul_(scale).mul_(inputs)
    values = inputs.rows.values
    keep, scale = keep_mask(values.shape, rate, generator, values.device)
    if inputs.keep is not None:
        keep &= inputs.keep
    return replace(inputs, keep=keep, scale=scale * inputs.scale)
