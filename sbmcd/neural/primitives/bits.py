"""Sets of up to 64 things as the bits of an int64, for numba kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sbmcd.neural.primitives.backend import inlined


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, values: list) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@inlined
def bits_from(words: np.ndarray, first: int, count: int) -> int:
    """`count` bits or else 64, from bit `first` on, which need not begin a word."""
    at, shift = first // 64, first % 64
    low = words[at] >> shift & ~(-2 << 63 - shift)
    high = words[min(at + 1, len(words) - 1)] << 1 << 63 - shift
    return (low | high) & ~(-2 << min(count, 64) - 1)


@inlined
def transpose_bits(words: np.ndarray, top: int, column: int, out: np.ndarray) -> None:
    """Bit j of out[i] is bit i of words[top + j, column]. Swaps ever smaller squares."""
    for i in range(64):
        out[i] = words[top + i, column]
    size, mask = 32, 0xFFFFFFFF
    for _ in range(6):
        for pair in range(32):
            i = pair + (pair & -size)
            swapped = (out[i] >> size ^ out[i + size]) & mask
            out[i], out[i + size] = out[i] ^ swapped << size, out[i + size] ^ swapped
        size >>= 1
        mask ^= mask << size
