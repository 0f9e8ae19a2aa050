"""The encoder of DMoN (Tsitsulin et al. 2023), in the paper's network (Appendix E)."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.neural.encoders.gcn import GCN, Layer, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.norm import batch_norm, momentum_at
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.primitives.sparse import SparseMatrix


class SkipConvolution(Layer):
    """D^-1/2 A' D^-1/2 x W + x W_skip + bias: a second matrix in place of the GCN's loops."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.skip = glorot(inputs, outputs, generator)

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        return self.biased(graph.without_loops @ (x @ self.weight) + x @ self.skip)


class NormSeluDropout(nn.BatchNorm1d):
    """`NormReluDropout` with SELU, and the same running statistics."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int, rate: float, generator: np.random.Generator) -> None:
        super().__init__(width)
        self.rate, self.generator, self.steps = rate, generator, 0

    def forward(self, x: Tensor, shard: Shard = WHOLE) -> Tensor | SparseMatrix:  # type: ignore[override]
        state = self.running_mean, self.running_var, self.weight, self.bias
        if not self.training:
            return functional.selu(batch_norm(x, *state))
        self.steps += 1
        active = functional.selu(batch_norm(x, *state, momentum_at(self.steps), shard))
        return dropout(active, self.rate, self.generator, shard)


class SkipGCN(GCN):
    layer, activation = SkipConvolution, NormSeluDropout
