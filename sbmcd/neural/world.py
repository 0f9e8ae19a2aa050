"""The processes that share one job."""

from collections.abc import Callable
from typing import Any

import numpy as np


class World:
    """This base class is a process on its own. `neural/distributed.py` has the one of several.

    All members must call the methods that exchange anything, and in the same order.
    """

    rank, size = 0, 1
    local_rank, local_size = 0, 1
    """Among the members on this machine."""

    @property
    def is_root(self) -> bool:
        """Whether this is the member that decides, speaks and writes."""
        return self.rank == 0

    def share(self, count: int) -> slice:
        """This member's range of so many things, such as nodes. The ranges follow the ranks."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def own(self, whole: Any) -> Any:
        """This member's share of the rows of a matrix."""
        return whole if self.size == 1 else whole[self.share(whole.shape[0])]

    def each[T](self, value: T) -> list[T]:
        """Every member's value, by rank."""
        return [value]

    def broadcast[T](self, compute: Callable[[], T], rng: np.random.Generator | None = None) -> T:
        """What the root alone computes, for all. `compute` must exchange nothing.

        If it draws from `rng`, that generator ends in the root's state everywhere. Machines
        round differently, so whatever the members must agree on is computed this way.
        """
        return compute()

    def sum(self, array: np.ndarray) -> np.ndarray:
        """Of the members' arrays, which have one shape and type."""
        return array

    def leave(self) -> None:
        """Waits until all members have done their part. Nothing can be exchanged after it."""


ALONE = World()
