"""What a command does as its libraries load."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Around large imports. What they make lives to the end, so no collection need visit it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def shorten_spinning() -> None:
    """Call this before NumPy and torch load, which read it once.

    Their idle threads spin for milliseconds. On a busy machine that starves the thread which they
    wait for, and makes a small fit several times slower.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
