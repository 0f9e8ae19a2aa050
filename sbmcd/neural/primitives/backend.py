"""What the primitives share: which version runs, how kernels compile, and their memory."""

from bisect import bisect_left

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd import forks
from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import aligned

# Sums may be reordered, so that they vectorise, but NaN must still reach the loss.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
inlined = compiled(inline="always", **_OPTIONS)
kernel = compiled(parallel=True, **_OPTIONS)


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


def empty(*shape: int) -> Tensor:
    """Its memory is NumPy's, which asks for huge pages. They are far quicker to fault in."""
    return torch.from_numpy(aligned(*shape))
