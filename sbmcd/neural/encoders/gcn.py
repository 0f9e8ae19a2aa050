"""The graph convolution of Kipf and Welling (2017), and the paper's network of two of them."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sbmcd.neural.primitives.activation import NormReluDropout
from sbmcd.neural.primitives.dense import dense_product
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.sparse import SparseMatrix


def propagation(
    adjacency: sparse.csr_array,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> SparseMatrix:
    """D^-1/2 (A' + I) D^-1/2, where D holds the row sums of A' + I.

    A has no loops. As in PyTorch Geometric, a node hears from the sources of its arcs.
    """
    looped = (adjacency.T + sparse.eye_array(adjacency.shape[0])).tocsr()
    scale = looped.sum(axis=1) ** -0.5
    looped.data *= np.repeat(scale, np.diff(looped.indptr)) * scale[looped.indices]
    return SparseMatrix.from_scipy(looped, device, dtype)


class GraphConvolution(nn.Module):
    """graph @ x @ weight + bias, from nodes x inputs to nodes x outputs, with Glorot's start."""

    def __init__(
        self, inputs: int, outputs: int, generator: np.random.Generator, bias: bool = True
    ) -> None:
        super().__init__()
        bound = (6 / (inputs + outputs)) ** 0.5
        weight = generator.uniform(-bound, bound, (inputs, outputs))
        self.weight = nn.Parameter(torch.tensor(weight, dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor | SparseMatrix, graph: SparseMatrix) -> Tensor:
        """`graph` comes from `propagation`, and multiplies the narrower side."""
        if isinstance(x, SparseMatrix):
            return self._biased(graph @ (x @ self.weight))
        if x.shape[1] <= self.weight.shape[1]:
            return self._biased(dense_product(graph @ x, self.weight))
        return self._biased(graph @ dense_product(x, self.weight))

    def after(self, activation: NormReluDropout, x: Tensor, graph: SparseMatrix) -> Tensor:
        """`self(activation(x), graph)`, fused where the layer narrows."""
        if x.shape[1] <= self.weight.shape[1]:
            return self(activation(x), graph)
        return self._biased(graph @ activation(x, self.weight))

    def _biased(self, out: Tensor) -> Tensor:
        return out if self.bias is None else out + self.bias


class GCN(nn.Module):
    """Dropout, convolution, batch normalisation, ReLU, dropout, convolution (Appendix A).

    Maps nodes x inputs to logits, nodes x outputs. The first convolution has no bias, which the
    normalisation would subtract again. `generator` gives the first weights and all dropout.
    """

    def __init__(
        self, inputs: int, hidden: int, outputs: int, dropout: float, generator: np.random.Generator
    ) -> None:
        super().__init__()
        self.dropout, self.generator = dropout, generator
        self.first = GraphConvolution(inputs, hidden, generator, bias=False)
        self.between = NormReluDropout(hidden, dropout, generator)
        self.second = GraphConvolution(hidden, outputs, generator)

    def forward(self, x: Tensor | SparseMatrix, graph: SparseMatrix) -> Tensor:
        if self.training:
            x = dropout(x, self.dropout, self.generator)
        return self.second.after(self.between, self.first(x, graph), graph)
