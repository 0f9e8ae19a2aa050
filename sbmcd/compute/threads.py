"""Shares work that releases the interpreter's lock among the CPU threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_CHUNK_CELLS = 1 << 18
_threads: ContextVar[int] = ContextVar("threads", default=numba.config.NUMBA_NUM_THREADS)


@contextmanager
def thread_limit(count: int | None) -> Iterator[None]:
    """Holds this module and NumPy's linear algebra to `count` threads; None leaves all."""
    token = _threads.set(count or _threads.get())
    try:
        with _libraries().limit(limits=count, user_api="blas"):
            yield
    finally:
        _threads.reset(token)


def in_threads(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    if min(len(items), _threads.get()) < 2:
        return [function(item) for item in items]
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(_threads.get()) as pool:
        return list(pool.map(function, items))


def in_chunks(function: Callable[[slice], Outcome], rows: int, width: int) -> list[Outcome]:
    """Calls `function` on slices of rows that fit the cache, the same for any number of threads."""
    step = max(_CHUNK_CELLS // max(width, 1), 64)
    return in_threads(function, [slice(at, min(at + step, rows)) for at in range(0, rows, step)])


def by_rows(function: Callable[[slice], np.ndarray], rows: int, width: int) -> np.ndarray:
    """Stacks the float32 rows that `function` gives for each chunk, with no large temporaries."""
    out = np.empty((rows, width), np.float32)
    in_chunks(lambda chunk: np.copyto(out[chunk], function(chunk)), rows, width)
    return out


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
