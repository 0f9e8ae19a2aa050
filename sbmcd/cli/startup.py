"""What a command does as its libraries load and unload."""

import gc
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def importing() -> Iterator[None]:
    """Around large imports. What they make lives to the end, so no collection need visit it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def loading_torch(wanted: bool) -> Iterator[None]:
    """Imports the network's code in another thread during this block, and then waits for it."""
    with importing(), ThreadPoolExecutor(1) as pool:
        if wanted:  # An error is left to the later import, which meets it again.
            pool.submit(import_module, "sbmcd.neural.network")
        yield


def spare_last_collection() -> None:
    """At exit, when the memory goes anyway. Triton would list each of its objects as a leak."""
    if "triton" not in sys.modules:
        gc.freeze()


def tune_libraries() -> None:
    """Call this before NumPy and torch load, which read it once.

    Their idle threads spin for milliseconds. On a busy machine that starves the thread which they
    wait for, and makes a small fit several times slower. With huge pages, torch fills a large new
    array sooner.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
