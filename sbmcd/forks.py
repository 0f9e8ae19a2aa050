"""Notices a fork that has left OpenMP's threads behind.

In such a child, torch waits for ever for its threads, and a parallel numba kernel ends the process.
"""

import os
import sys

lost_threads = False


def _after_fork() -> None:
    global lost_threads
    lost_threads = not {"torch", "numba.np.ufunc.omppool"}.isdisjoint(sys.modules)


def watch() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)
