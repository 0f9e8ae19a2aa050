"""The encoder of DMoN (Tsitsulin et al. 2023), in the paper's network (Appendix E)."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.neural.encoders.gcn import GCN, Layer, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.primitives.dropout import dropout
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

    def __init__(self, width: int, rate: float, generator: np.random.Generator) -> None:
        super().__init__(width)
        self.rate, self.generator, self.steps = rate, generator, 0

    def forward(self, x: Tensor) -> Tensor | SparseMatrix:  # type: ignore[override]
        if not self.training:
            return functional.selu(super().forward(x))
        self.steps += 1
        self.momentum = max(0.1, 1 / self.steps)
        return dropout(functional.selu(super().forward(x)), self.rate, self.generator)


class SkipGCN(GCN):
    layer, activation = SkipConvolution, NormSeluDropout
