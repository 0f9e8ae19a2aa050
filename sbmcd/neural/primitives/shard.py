"""The rows that one process computes, and the differentiable steps between them and all rows.

Every process ends with the same loss. Each step's backward pass is its exact adjoint, so the
processes' gradients add up to that of the sum of their losses: their mean is the loss's gradient.
"""

from dataclasses import dataclass
from typing import Any, Self, cast

import torch
from scipy import sparse
from torch import Tensor

from sbmcd.neural.distributed import Processes
from sbmcd.neural.primitives.sparse import SparseMatrix, chain_product
from sbmcd.neural.world import ALONE, World


@dataclass(frozen=True)
class Shard:
    """A range of rows. The ranges of a world follow its ranks, and may differ in length."""

    world: World = ALONE
    counts: tuple[int, ...] = ()
    """Each member's number of rows."""

    @classmethod
    def of(cls, world: World, rows: int) -> Self:
        """Where this member has that many rows."""
        return cls(world, tuple(world.each(rows)))

    @property
    def is_whole(self) -> bool:
        return self.world.size == 1

    @property
    def margins(self) -> tuple[int, int]:
        """How many rows precede this member's, and how many follow them."""
        return sum(self.counts[: self.world.rank]), sum(self.counts[self.world.rank + 1 :])

    def total(self, own: int) -> int:
        return own + sum(self.margins)

    def own[Matrix: Any](self, whole: Matrix) -> Matrix:
        """This member's rows of a tensor, an array or a CSR matrix."""
        before, after = self.margins
        return whole if self.is_whole else whole[before : whole.shape[0] - after]

    def whole(self, own: Tensor) -> Tensor:
        """All members' rows."""
        return own if self.is_whole else _Stacked.apply(self, own)

    def sum(self, own: Tensor) -> Tensor:
        """Of all members' tensors."""
        return own if self.is_whole else _Sum.apply(self, own)


WHOLE = Shard()


@dataclass(frozen=True)
class NodeMatrix:
    """A shard's rows of a nodes x nodes matrix, which map the shard's rows to the shard's rows."""

    matrix: SparseMatrix
    shard: Shard = WHOLE

    @classmethod
    def of(
        cls, whole: Any, device: torch.device | str, dtype: torch.dtype, shard: Shard
    ) -> NodeMatrix:
        own = shard.own(sparse.csr_array(whole))
        return NodeMatrix(SparseMatrix.from_scipy(own, device, dtype), shard)

    def __matmul__(self, own: Tensor) -> Tensor:
        return self.matrix @ self.shard.whole(own)

    def times(self, inputs: Tensor | SparseMatrix, weight: Tensor) -> Tensor:
        """`self @ (inputs @ weight)`, in one pass where that can be."""
        if isinstance(inputs, SparseMatrix) and self.shard.is_whole:
            return chain_product([self.matrix, inputs], weight)
        return self @ (inputs @ weight)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, shard: Shard, own: Tensor) -> Tensor:
        context.shard = shard
        return cast(Processes, shard.world).sum_tensors(own)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.shard.sum(gradients[0])


class _Stacked(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, shard: Shard, own: Tensor) -> Tensor:
        context.shard = shard
        return cast(Processes, shard.world).stack_tensors(own, shard.counts)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.shard.own(context.shard.sum(gradients[0]))
