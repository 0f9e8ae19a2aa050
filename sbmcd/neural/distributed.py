"""A world of the processes that `torchrun` starts, over `torch.distributed`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from sbmcd.errors import SbmcdError, gist
from sbmcd.neural.world import World

_BACKENDS = {"cpu": "gloo", "cuda": "nccl"}
_TO_ARRIVE = timedelta(minutes=5)
_TO_ANSWER = timedelta(days=1)
"""The others wait while the root finds the start. A dead member's sockets close at once."""


class Processes(World):
    """Joins the job that the environment describes. Arrays go by gloo, CUDA tensors by NCCL."""

    def __init__(self) -> None:
        try:
            distributed.init_process_group("gloo", timeout=_TO_ARRIVE)
        except (RuntimeError, ValueError) as error:
            raise SbmcdError(
                f"Cannot join the other processes: {gist(error)}. Start them with torchrun, "
                "and check that the machines reach each other."
            ) from error
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self.local_rank = int(os.environ.get("LOCAL_RANK", 0))
        self.local_size = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self._groups: dict[str, Any] = {}

    def leave(self) -> None:
        self.each(None)
        self._groups.clear()
        distributed.destroy_process_group()

    def each[T](self, value: T) -> list[T]:
        values = [value] * self.size
        with self._exchanging("cpu") as group:
            distributed.all_gather_object(values, value, group)
        return values

    def broadcast[T](self, compute: Callable[[], T], rng: np.random.Generator | None = None) -> T:
        box: list[Any] = [compute() if self.is_root else None, rng and rng.bit_generator.state]
        with self._exchanging("cpu") as group:
            distributed.broadcast_object_list(box, 0, group)
        if rng:
            rng.bit_generator.state = box[1]
        return box[0]

    def sum(self, array: np.ndarray) -> np.ndarray:
        return self.sum_tensors(torch.tensor(np.array(array, order="C"))).numpy()

    def sum_tensors(self, own: Tensor) -> Tensor:
        total = own.detach().clone(memory_format=torch.contiguous_format)
        with self._exchanging(own.device.type) as group:
            distributed.all_reduce(total, group=group)
        return total

    def stack_tensors(self, own: Tensor, counts: Sequence[int]) -> Tensor:
        """By a broadcast from each member, since gloo's all-gather needs pieces of one size."""
        whole = own.new_empty((sum(counts), *own.shape[1:]))
        pieces = whole.split(list(counts))
        pieces[self.rank].copy_(own)
        with self._exchanging(own.device.type) as group:
            sending = [
                distributed.broadcast(piece, rank, group, async_op=True)
                for rank, piece in enumerate(pieces)
            ]
            for work in filter(None, sending):
                work.wait()
        return whole

    @contextmanager
    def _exchanging(self, device: str) -> Iterator[Any]:
        try:
            if device not in self._groups:
                self._groups[device] = distributed.new_group(None, _TO_ANSWER, _BACKENDS[device])
            yield self._groups[device]
        except RuntimeError as error:
            raise SbmcdError(
                f"Process {self.rank} lost the others ({gist(error)}), so nothing was written. "
                "One of them has failed or was killed: see its messages."
            ) from error
