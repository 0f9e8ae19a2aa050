"""On a large graph a kernel mostly waits for scattered reads. These make the waits overlap."""

import math
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sbmcd.compute.kernels import compiled

CACHED_NODES = 1 << 16
"""The labels of fewer nodes stay in the cache, where asking for them only costs time."""
LINE = 16
"""The float32 values in a cache line."""


def aligned(*shape: int) -> np.ndarray:
    """Uninitialised float32 that begins at a cache line, so that a row takes as few as it can."""
    size = math.prod(shape)
    block = np.empty(size + LINE, np.float32)
    start = -block.ctypes.data // 4 % LINE
    return block[start : start + size].reshape(shape)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for the cache line at this index of the flattened array. It may lie outside."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        start, word = context.make_array(array)(context, builder, values[0]).data, ir.IntType(32)
        place = builder.bitcast(builder.gep(start, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [place, word(0), word(3), word(1)])

    return types.void(array, types.int64), generate


@compiled(nogil=True)
def ahead(neighbours: np.ndarray, arc: int, steps: int) -> int:
    """The neighbour that a pass over the arcs reaches so many steps later."""
    return neighbours[np.uint64(np.minimum(np.int64(arc) + steps, len(neighbours) - 1))]
