"""Where the network runs, and on how many threads."""

import re
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numba
import torch
from scipy import sparse

from sbmcd import forks
from sbmcd.compute.threads import asked_threads
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError, SbmcdError, gist
from sbmcd.neural.primitives.sparse import SparseMatrix
from sbmcd.neural.world import ALONE, World

SMALL_JOB = 5e10
"""Multiply-adds below which `auto` stays on the CPU, to save the seconds that CUDA starts in."""


class UnusableGpuError(InputError):
    """CUDA cannot run the job."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"Device cuda is not available: {fault}. Use --device cpu.")
        self.fault = fault


def resolve_device(name: str, work: float, world: World = ALONE) -> torch.device:
    """The device for `auto`, `cpu` or `cuda`, given the job's multiply-adds.

    A world runs on GPUs only if each member has a working one of its own. `auto` gives the CPU
    where no machine has a GPU. One that cannot be used is an error, which `within_memory` turns
    into a note.
    """
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if name == "cpu" or (name == "auto" and work < SMALL_JOB):
        return torch.device("cpu")
    gpu = torch.device(f"cuda:{world.local_rank}" if world.size > 1 else "cuda")
    fault = next(filter(None, world.each(_why_unusable(gpu))), None)
    if fault and (name == "cuda" or any(world.each(_has_gpu()))):
        raise UnusableGpuError(fault)
    return torch.device("cpu") if fault else gpu


@contextmanager
def network_threads() -> Iterator[None]:
    """Holds torch and numba to the job's limit on threads, and then gives them back their own."""
    count = 1 if forks.lost_threads else asked_threads()
    before = torch.get_num_threads(), numba.get_num_threads()
    if count:
        use_threads(count)
    try:
        yield
    finally:
        if not forks.lost_threads:
            numba.set_num_threads(before[1])
            torch.set_num_threads(before[0])


@network_threads()
def within_memory[T](work: Callable[[str], T], device: str, world: World, observer: Observer) -> T:
    """`work(device)`. If `auto` finds its GPU unusable or too small, it says so and takes the CPU.

    A member of a world cannot start anew on a full GPU, since the others are in mid-step.
    """
    try:
        return work(device)
    except UnusableGpuError as error:
        if device != "auto":
            raise
        observer.note(f"The network runs on the CPU, because {error.fault}.")
    except RuntimeError as error:
        if "DefaultCPUAllocator" in str(error):
            raise MemoryError from error
        if not re.search("out of memory|ALLOC_FAILED", str(error)):
            raise
        if device != "auto" or world.size > 1:
            raise SbmcdError(
                "The GPU is out of memory. Free it of other programs, lower --hidden, "
                "spread the job over more GPUs with torchrun, or use --device cpu."
            ) from error
        observer.note("The GPU is out of memory, so the network runs on the CPU.")
    torch.cuda.empty_cache()
    return work("cpu")


def use_threads(count: int) -> None:
    """Gives numba and torch this many threads, or as many as numba can start."""
    count = min(count, numba.config.NUMBA_NUM_THREADS)
    # numba goes first: starting its pool resets the OpenMP count that torch may share.
    numba.set_num_threads(count)
    torch.set_num_threads(count)


def _has_gpu() -> bool:
    """Also one that this PyTorch cannot see. NVIDIA's driver comes with nvidia-smi."""
    with warnings.catch_warnings(action="ignore"):
        return bool(shutil.which("nvidia-smi")) or torch.cuda.is_available()


def _why_unusable(gpu: torch.device) -> str | None:
    """Tries both kinds of product, as a listed GPU may be full, reserved or too old for torch."""
    if not torch.backends.cuda.is_built():
        return "this PyTorch was built without CUDA"
    with warnings.catch_warnings(record=True, action="always") as warned:
        if not torch.cuda.is_available():  # It names an old driver only in a warning.
            cause = f" ({gist(warned[0].message)})" if warned else ""
            return f"PyTorch finds no usable GPU{cause}"
        if gpu.index is not None and gpu.index >= (count := torch.cuda.device_count()):
            return f"each process needs a GPU of its own, and a machine has only {count}"
        try:
            _try_out(gpu)
        except RuntimeError as error:
            return f"the GPU fails a test ({gist(error)})"
    return None


def _try_out(gpu: torch.device) -> None:
    if gpu.index is not None:
        torch.cuda.set_device(gpu)
    ones = torch.ones(2, 2, device=gpu)
    (SparseMatrix.from_scipy(sparse.eye_array(2), gpu) @ ones @ ones).sum().item()
