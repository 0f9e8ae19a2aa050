"""What the primitives share: which version runs, how kernels compile, and their memory."""

import math
import weakref
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd import forks
from sbmcd.compute.kernels import compiled

# Sums may be reordered, so that they vectorise, but NaN must still reach the loss.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
inlined = compiled(inline="always", **_OPTIONS)
kernel = compiled(parallel=True, **_OPTIONS)

_spare: ContextVar[dict[int, list[np.ndarray]] | None] = ContextVar("spare", default=None)


def is_tuned(tensor: Tensor) -> bool:
    """Whether the tuned versions take this tensor. All others go the portable way."""
    return tensor.is_cpu and tensor.dtype == torch.float32 and not forks.lost_threads


def as_array(tensor: Tensor) -> np.ndarray:
    """A CPU tensor as a kernel's argument, sharing its memory if it is contiguous."""
    return tensor.contiguous().numpy(force=True)


def as_tensor(array: np.ndarray, dtype: torch.dtype, device: torch.device | str) -> Tensor:
    """A constant, sharing the array's memory where it can."""
    return torch.as_tensor(np.require(array, requirements=["C", "W"]), dtype=dtype, device=device)


def thread_bounds(starts: np.ndarray | range, threads: int = 0) -> np.ndarray:
    """Cuts rows into a range per thread, of like work. Row i's work begins at starts[i]."""
    threads = threads or numba.get_num_threads()
    cuts = (bisect_left(starts, int(starts[-1]) * part // threads) for part in range(1, threads))
    return np.array([0, *cuts, len(starts) - 1])


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Lets `empty` hand out the memory of dead tensors again.

    The allocator returns large arrays to the system, so that each epoch would fault in every
    page of every nodes x hidden array anew.
    """
    token = _spare.set({})
    try:
        yield
    finally:
        _spare.reset(token)


def empty(*shape: int) -> Tensor:
    """An uninitialised float32 CPU tensor, aligned as torch's own are."""
    spare, size = _spare.get(), math.prod(shape)
    if size < 1 << 15:
        return torch.empty(shape, dtype=torch.float32)
    if spare is None:  # NumPy asks for huge pages, which are far quicker to fault in.
        return torch.from_numpy(_aligned(size).reshape(shape))
    if size not in spare:
        # Sizes that change from step to step must not pile up.
        for blocks in spare.values():
            blocks.clear()
        spare[size] = []
    block = spare[size].pop() if spare[size] else _aligned(size)
    view = block.reshape(shape)
    weakref.finalize(view, spare[size].append, block)
    return torch.from_numpy(view)


def _aligned(size: int) -> np.ndarray:
    block = np.empty(size + 16, np.float32)
    start = -block.ctypes.data % 64 // 4
    return block[start : start + size]
