"""Shares work that releases the interpreter's lock among the CPU threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import RLock
from typing import Protocol

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from sbmcd.compute.memory import aligned
from sbmcd.config.fit import Machine

_CHUNK_CELLS = 1 << 18
_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_one_job = RLock()
"""Thread counts are the process's, and numba's workqueue layer aborts if two threads enter it."""
if hasattr(os, "register_at_fork"):  # A child lacks the thread that may have held it.
    os.register_at_fork(after_in_child=lambda: globals().update(_one_job=RLock()))


class _World(Protocol):
    @property
    def local_size(self) -> int: ...


@contextmanager
def on_machine(machine: Machine, world: _World | None = None) -> Iterator[None]:
    """Around a job. Unless told otherwise, the members on one machine divide its cores."""
    threads = machine.threads
    if not threads and world is not None and world.local_size > 1:
        threads = max(numba.config.NUMBA_NUM_THREADS // world.local_size, 1)
    with _one_job, thread_limit(threads):
        yield


def asked_threads() -> int | None:
    """The limit that is in force, if there is one."""
    return _threads.get()


def thread_count() -> int:
    return _threads.get() or numba.config.NUMBA_NUM_THREADS


@contextmanager
def thread_limit(count: int | None) -> Iterator[None]:
    """Holds this module and NumPy's linear algebra to `count` threads; None leaves all."""
    token = _threads.set(count or _threads.get())
    try:
        with _libraries().limit(limits=count, user_api="blas"):
            yield
    finally:
        _threads.reset(token)


def in_threads[Item, Outcome](
    function: Callable[[Item], Outcome], items: Sequence[Item]
) -> list[Outcome]:
    """With more threads than items, each call of `function` may share out the spare ones."""
    if (workers := min(len(items), thread_count())) < 2:
        return [function(item) for item in items]
    each = thread_count() // workers
    pool = ThreadPoolExecutor(workers, initializer=_threads.set, initargs=(each,))
    with _libraries().limit(limits=1, user_api="blas"), pool:
        return list(pool.map(function, items))


def in_chunks[Outcome](
    function: Callable[[slice], Outcome], rows: int, width: int
) -> list[Outcome]:
    """Calls `function` on slices of rows that fit the cache, the same for any number of threads."""
    step = max(_CHUNK_CELLS // max(width, 1), 64)
    return in_threads(function, [slice(at, min(at + step, rows)) for at in range(0, rows, step)])


def by_rows(function: Callable[[slice], np.ndarray], rows: int, width: int) -> np.ndarray:
    """Stacks the float32 rows that `function` gives for each chunk, with no large temporaries."""
    out = aligned(rows, width)
    in_chunks(lambda chunk: np.copyto(out[chunk], function(chunk)), rows, width)
    return out


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
