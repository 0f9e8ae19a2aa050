"""The graph convolution of Kipf and Welling (2017), and the paper's network of two of them."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sbmcd.compute.products import scaled
from sbmcd.neural.primitives.activation import NormReluDropout
from sbmcd.neural.primitives.backend import as_tensor
from sbmcd.neural.primitives.dense import DenseMatrix
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.shard import WHOLE, NodeMatrix, Shard
from sbmcd.neural.primitives.sparse import SparseMatrix

_SHARED_ARCS = 1 << 22
"""From this many on, the loops stay apart, so that the graph's indices are not copied."""


@dataclass(frozen=True)
class Propagation(NodeMatrix):
    """`matrix`, plus the diagonal of `loops` if that is held apart."""

    loops: Tensor | None = None

    def __matmul__(self, own: Tensor) -> Tensor:
        out = super().__matmul__(own)
        return out if self.loops is None else out.addcmul_(self.loops, own)

    def times(self, inputs: Tensor | SparseMatrix, weight: Tensor) -> Tensor:
        return super().times(inputs, weight) if self.loops is None else self @ (inputs @ weight)


def propagation(
    adjacency: sparse.csr_array,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
    shard: Shard = WHOLE,
) -> Propagation:
    """D^-1/2 (A' + I) D^-1/2, where D holds the row sums of A' + I.

    A has no loops. As in PyTorch Geometric, a node hears from the sources of its arcs.
    """
    arcs, loops = adjacency.T.tocsr(), None
    scale = (arcs.sum(axis=1) + 1) ** -0.5
    if arcs.nnz < _SHARED_ARCS:
        arcs = arcs + sparse.eye_array(len(scale), dtype=np.float32, format="csr")
    else:
        loops = as_tensor(shard.own(scale)[:, None] ** 2, dtype, device)
    own = NodeMatrix.of(scaled(arcs, scale, scale), device, dtype, shard)
    return Propagation(own.matrix, shard, loops)


def glorot(inputs: int, outputs: int, generator: np.random.Generator) -> nn.Parameter:
    bound = (6 / (inputs + outputs)) ** 0.5
    weight = generator.uniform(-bound, bound, (inputs, outputs))
    return nn.Parameter(torch.tensor(weight, dtype=torch.float32))


class Layer(nn.Module):
    """A weight and a bias. A subclass's `forward(x, graph)` gives nodes x outputs from them."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__()
        self.weight = glorot(inputs, outputs, generator)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def after(self, activation: nn.Module, x: Tensor, graph: NodeMatrix) -> Tensor:
        return self(activation(x, shard=graph.shard), graph)

    def of_constant(self, x: Tensor | SparseMatrix, graph: NodeMatrix) -> Tensor:
        """`self(x, graph)`, where every step has the same x and graph."""
        return self(x, graph)

    def biased(self, out: Tensor) -> Tensor:
        return out if self.bias is None else out.add_(self.bias)


class GraphConvolution(Layer):
    """graph @ x @ weight + bias, from nodes x inputs to nodes x outputs."""

    _kept: tuple[Tensor, NodeMatrix, DenseMatrix] | None = None

    def forward(self, x: Tensor | SparseMatrix, graph: NodeMatrix) -> Tensor:
        """`graph` comes from `propagation`, and multiplies the narrower side."""
        if isinstance(x, Tensor) and x.shape[1] <= self.weight.shape[1]:
            return self.biased(graph @ x @ self.weight)
        return self.biased(graph.times(x, self.weight))

    def of_constant(self, x: Tensor | SparseMatrix, graph: NodeMatrix) -> Tensor:
        """Takes graph @ x only once, if x is dense and not much wider than the outputs."""
        inputs, outputs = self.weight.shape
        if not isinstance(x, Tensor) or inputs > 2 * outputs:
            return self(x, graph)
        if not self._kept or self._kept[0] is not x or self._kept[1] is not graph:
            self._kept = x, graph, DenseMatrix(graph @ x)
        return self.biased(self._kept[2] @ self.weight)

    def after(self, activation: nn.Module, x: Tensor, graph: NodeMatrix) -> Tensor:
        """`self(activation(x), graph)`, fused unless the layer widens."""
        if x.shape[1] < self.weight.shape[1]:
            return super().after(activation, x, graph)
        return self.biased(graph @ activation(x, self.weight, graph.shard))


class GCN(nn.Module):
    """Dropout, convolution, batch normalisation, ReLU, dropout, convolution (Appendix A).

    Maps nodes x inputs to logits, nodes x outputs. Only the last layer has a bias, since the
    normalisation would subtract the others. `generator` gives the first weights and all dropout.
    The other encoders are this network with another `layer` or `activation`.
    """

    layer: type[Layer] = GraphConvolution
    activation: type[nn.Module] = NormReluDropout
    drops_inputs = True
    """The paper's own network has dropout only between its layers."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        outputs: int,
        dropout: float,
        generator: np.random.Generator,
        layers: int = 2,
    ) -> None:
        super().__init__()
        self.dropout, self.generator = dropout, generator
        self.first = self.layer(inputs, hidden, generator, bias=False)
        self.middle, self.before_middle = nn.ModuleList(), nn.ModuleList()
        for _ in range(layers - 2):
            self.before_middle.append(self.activation(hidden, dropout, generator))
            self.middle.append(self.layer(hidden, hidden, generator, bias=False))
        self.between = self.activation(hidden, dropout, generator)
        self.second = self.layer(hidden, outputs, generator)

    def forward(self, x: Tensor | SparseMatrix, graph: NodeMatrix) -> Tensor:
        if not self.training:
            hidden = self.first(x, graph)
        elif self.drops_inputs:
            hidden = self.first(dropout(x, self.dropout, self.generator, graph.shard), graph)
        else:
            hidden = self.first.of_constant(x, graph)
        for activation, layer in zip(self.before_middle, self.middle, strict=True):
            hidden = layer(activation(hidden, shard=graph.shard), graph)
        return self.second.after(self.between, hidden, graph)
