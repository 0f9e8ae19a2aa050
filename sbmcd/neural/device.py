"""Where the network runs, and on how many threads."""

import numba
import torch

from sbmcd.errors import InputError

SMALL_JOB = 1_000_000
"""Stored values below which `auto` stays on the CPU, to save the seconds that CUDA starts in."""


def resolve_device(name: str, size: int) -> torch.device:
    """The device for `auto`, `cpu` or `cuda`. `size` counts the arcs and the stored inputs."""
    if name == "auto":
        name = "cuda" if size >= SMALL_JOB and torch.cuda.is_available() else "cpu"
    if name == "mps":
        raise InputError(
            "Device mps is not supported: PyTorch has no sparse CSR products there. "
            "Use --device cpu."
        )
    if name not in ("cpu", "cuda"):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        cause = (
            "PyTorch finds no usable GPU"
            if torch.backends.cuda.is_built()
            else "this PyTorch was built without CUDA"
        )
        raise InputError(f"Device cuda is not available: {cause}. Use --device cpu.")
    return torch.device(name)


def use_threads(count: int) -> None:
    """Gives numba and torch this many threads, or as many as numba can start."""
    count = min(count, numba.config.NUMBA_NUM_THREADS)
    # numba goes first: starting its pool resets the OpenMP count that torch may share.
    numba.set_num_threads(count)
    torch.set_num_threads(count)
