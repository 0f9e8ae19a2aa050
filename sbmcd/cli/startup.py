"""What a command does as its libraries load."""

import gc
import os
import sys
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


def load_arrow() -> None:
    """Arrow imports pandas at its first array, only to ask whether that came from pandas.

    No command gives it one. It asks once, so pandas is hidden for that moment alone.
    """
    import pyarrow as pa

    hider = _WithoutPandas()
    sys.meta_path.insert(0, hider)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(hider)


class _WithoutPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
