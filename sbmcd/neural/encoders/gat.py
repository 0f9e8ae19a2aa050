"""GAT (Appendix E): the paper's network on PyTorch Geometric's attention layer.

That layer takes dense inputs only. It is linear in them at first, though, so that map is taken out
of it and applied before, where sparse inputs stay sparse. The function is the same.
"""

import warnings

import numpy as np
from torch import Tensor, nn

from sbmcd.neural.encoders.gcn import GCN, glorot
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.encoders.projected import Projected

with warnings.catch_warnings():
    # PyTorch Geometric scripts some functions as it loads. sbmcd calls none of them.
    warnings.filterwarnings("ignore", r"`torch\.jit\.script`")
    from torch_geometric.nn import GATConv


class AttentionLayer(Projected):
    """One head of attention over a node and its neighbours (Veličković et al. 2018).

    It ignores the edges' weights, and holds a message for each arc, so its memory is arcs x
    outputs. In a world, each member passes the whole graph's messages.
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
        whole = graph.shard.whole(projected).contiguous()
        return graph.shard.own(self.messages(whole, graph.looped_arcs))


class GAT(GCN):
    layer = AttentionLayer
