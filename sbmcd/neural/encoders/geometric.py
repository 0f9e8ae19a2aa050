"""GraphSAGE, GAT and GIN (Appendix E): the paper's network on PyTorch Geometric's layers.

Those layers take dense inputs only. Each is linear in them at first, though, so that map is taken
out of the layer and applied before it, where sparse inputs stay sparse. The function is the same.
All three ignore the edges' weights. In a team, each member passes the whole graph's messages.
"""

from typing import Any

import numpy as np
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GINConv, SAGEConv

from sbmcd.neural.encoders.gcn import GCN, Layer, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.primitives.shard import NodeMatrix
from sbmcd.neural.primitives.sparse import SparseMatrix


class _Projected(Layer):
    """x @ weight, which a subclass's `passed(projected, graph)` sends over the arcs."""

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        return self._finished(x @ self.weight, graph)

    def after(self, activation: nn.Module, x: Tensor, graph: NodeMatrix) -> Tensor:
        return self._finished(activation(x, self.weight, graph.shard), graph)

    def _finished(self, projected: Tensor, graph: NodeMatrix) -> Tensor:
        return self.biased(graph.shard.own(self.passed(graph.shard.whole(projected), graph)))

    def passed(self, projected: Tensor, graph: Any) -> Tensor:
        raise NotImplementedError


class SageLayer(_Projected):
    """mean(x of the neighbours) W + x W_own + bias (Hamilton et al. 2017); weight = [W, W_own]."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.weight = glorot(inputs, 2 * outputs, generator)
        self.messages = SAGEConv(1, outputs)
        self.messages.lin_l = self.messages.lin_r = nn.Identity()

    def passed(self, projected: Tensor, graph: Neighbours) -> Tensor:
        return self.messages(projected.chunk(2, dim=1), graph.incoming)


class AttentionLayer(_Projected):
    """One head of attention over a node and its neighbours (Veličković et al. 2018).

    It holds a message for each arc, so its memory is arcs x outputs.
    """

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.messages = GATConv(1, outputs, add_self_loops=False, bias=False)
        self.messages.lin = nn.Identity()
        for attention in (self.messages.att_src, self.messages.att_dst):
            attention.data[0] = glorot(1, outputs, generator).data

    def passed(self, projected: Tensor, graph: Neighbours) -> Tensor:
        return self.messages(projected.contiguous(), graph.looped_arcs)


class IsomorphismLayer(_Projected):
    """(x + sum(x of the neighbours)) W + bias: GIN-0 with one linear map (Xu et al. 2019)."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.messages = GINConv(nn.Identity())

    def passed(self, projected: Tensor, graph: Neighbours) -> Tensor:
        return self.messages(projected, graph.incoming)


class SAGE(GCN):
    layer = SageLayer


class GAT(GCN):
    layer = AttentionLayer


class GIN(GCN):
    layer = IsomorphismLayer
