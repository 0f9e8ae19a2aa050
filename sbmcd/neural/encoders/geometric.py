"""GraphSAGE, GAT and GIN (Appendix E): the paper's network on PyTorch Geometric's layers.

Those layers take dense inputs only. Each begins with a linear map, though, so that map is taken
out of the layer and applied before it, where sparse inputs stay sparse. The function is the same.
All three ignore the edges' weights.
"""

import numpy as np
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GINConv, SAGEConv

from sbmcd.neural.encoders.gcn import GCN, Layer, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.primitives.sparse import SparseMatrix

_NARROWEST_PERCEPTRON = 32


class SageLayer(Layer):
    """mean(x of the neighbours) W + x W_own + bias (Hamilton et al. 2017)."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.own = glorot(inputs, outputs, generator)
        self.messages = SAGEConv(1, outputs)
        self.messages.lin_l = self.messages.lin_r = nn.Identity()

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        return self.biased(self.messages((x @ self.weight, x @ self.own), graph.incoming))


class AttentionLayer(Layer):
    """One head of attention over a node and its neighbours (Veličković et al. 2018).

    It holds a message for each arc, so its memory is arcs x outputs.
    """

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, generator, bias)
        self.messages = GATConv(1, outputs, bias=False)
        self.messages.lin = nn.Identity()
        for attention in (self.messages.att_src, self.messages.att_dst):
            attention.data[0] = glorot(1, outputs, generator).data

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        return self.biased(self.messages(x @ self.weight, graph.edge_index))


class IsomorphismLayer(Layer):
    """A perceptron of two layers on x + sum(x of the neighbours): GIN-0 (Xu et al. 2019)."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        inner = max(outputs, _NARROWEST_PERCEPTRON)
        super().__init__(inputs, inner, generator)
        self.messages = GINConv(nn.Identity())
        self.last = Layer(inner, outputs, generator, bias)

    def forward(self, x: Tensor | SparseMatrix, graph: Neighbours) -> Tensor:
        summed = self.biased(self.messages(x @ self.weight, graph.incoming))
        return self.last.biased(summed.relu() @ self.last.weight)


class SAGE(GCN):
    layer = SageLayer


class GAT(GCN):
    layer = AttentionLayer


class GIN(GCN):
    layer = IsomorphismLayer
