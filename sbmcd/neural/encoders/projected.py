"""GraphSAGE and GIN (Appendix E): layers that map their inputs first, and then pass them on.

Sparse inputs stay sparse that way. Both ignore the edges' weights.
"""

from typing import Any

import numpy as np
from torch import Tensor, nn

from sbmcd.neural.encoders.gcn import GCN, Layer, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.primitives.shard import NodeMatrix
from sbmcd.neural.primitives.sparse import SparseMatrix


class Projected(Layer):
    """x @ weight, which a subclass's `passed(projected, graph)` sends over the arcs."""

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        return self.biased(self.passed(x @ self.weight, graph))

    def after(self, activation: nn.Module, x: Tensor, graph: NodeMatrix) -> Tensor:
        return self.biased(self.passed(activation(x, self.weight, graph.shard), graph))

    def passed(self, projected: Tensor, graph: Any) -> Tensor:
        raise NotImplementedError


class SageLayer(Projected):
    """mean(x of the neighbours) W + x W_own + bias (Hamilton et al. 2017); weight = [W, W_own]."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.weight = glorot(inputs, 2 * outputs, generator)

    def passed(self, projected: Tensor, graph: Neighbours) -> Tensor:
        sent, own = projected.chunk(2, dim=1)
        return graph.means @ sent + own


class IsomorphismLayer(Projected):
    """(x + sum(x of the neighbours)) W + bias: GIN-0 with one linear map (Xu et al. 2019)."""

    def passed(self, projected: Tensor, graph: Neighbours) -> Tensor:
        return graph.looped_sums @ projected


class SAGE(GCN):
    layer = SageLayer


class GIN(GCN):
    layer = IsomorphismLayer
