"""The GCN as the variational autoencoders have it, without batch normalisation."""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from sbmcd.neural.encoders.gcn import GCN
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.primitives.sparse import SparseMatrix


class LeakyDropout(nn.Module):
    """Stands in for `NormReluDropout`: a leaky ReLU of slope 0.2, then dropout."""

    def __init__(self, width: int, rate: float, generator: np.random.Generator) -> None:
        super().__init__()
        self.rate, self.generator = rate, generator

    def forward(
        self, x: Tensor, matrix: Tensor | None = None, shard: Shard = WHOLE
    ) -> Tensor | SparseMatrix:
        active = dropout(leaky_relu(x, 0.2), self.rate * self.training, self.generator, shard)
        return active if matrix is None else active @ matrix


class PlainGCN(GCN):
    activation = LeakyDropout
