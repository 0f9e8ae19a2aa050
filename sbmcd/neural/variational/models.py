"""VGAE (Kipf and Welling 2016) and DGLFRM (Mehta, Carin and Rai 2019).

An encoder's outputs are the parameters of each node's posterior, in `heads` groups of columns.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from sbmcd.core.graph import Matrix
from sbmcd.neural.encoders.gcn import glorot
from sbmcd.neural.losses.baselines import link
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.primitives.shard import NodeMatrix
from sbmcd.neural.primitives.sparse import SparseMatrix
from sbmcd.neural.variational.distributions import (
    Noise,
    concrete_log_density,
    kumaraswamy_divergence,
    log_kumaraswamy,
    normal_divergence,
)
from sbmcd.neural.variational.features import FeatureLoss

_POSTERIOR_TEMPERATURE, _PRIOR_TEMPERATURE = 1.0, 0.5
_TRUNCATION_PER_ALPHA = 5
"""As published, 50 to 10. At any truncation, the prior then loses under a tenth of its bits."""
_DECODER = 32, 16
_WIDEST_LOG_DEVIATION = 5.0


class VGAE(nn.Module):
    """Normal codes under a standard Normal prior, and an edge's log odds as their inner product.

    `encoder` makes a network with a given number of outputs. `columns` counts the features.
    """

    heads = 2

    def __init__(
        self,
        encoder: Callable[[int], nn.Module],
        latent: int,
        columns: int,
        generator: np.random.Generator,
    ) -> None:
        super().__init__()
        self.encoder = encoder(self.heads * latent)
        self.decoder: nn.Module = nn.Identity()
        self.feature_decoder: nn.Module | None = None
        self.noise = Noise(generator)

    def forward(self, x: Tensor | SparseMatrix, graph: NodeMatrix) -> Tensor:
        return self.encoder(x, graph)

    def codes(self, outputs: Tensor) -> Tensor:
        """Each node's code, without noise."""
        return outputs.chunk(self.heads, dim=1)[0]

    def draw(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Random codes, and the posterior's divergence from the prior."""
        mean, log_deviation = outputs.chunk(self.heads, dim=1)[:2]
        log_deviation = log_deviation.clamp(max=_WIDEST_LOG_DEVIATION)
        codes = mean + log_deviation.exp() * self.noise.normal(mean)
        return codes, normal_divergence(mean, log_deviation).sum()

    def objective(self, graph: GraphSums, features: Matrix | None) -> Callable[[Tensor], Tensor]:
        """Minus the evidence lower bound per pair of nodes, from one draw of the codes."""
        feature_loss = None
        if self.feature_decoder is not None:
            feature_loss = FeatureLoss(features, self.feature_decoder, self.noise.generator)

        def loss(outputs: Tensor) -> Tensor:
            codes, divergence = self.draw(outputs)
            total = _edge_loss(self.decoder(codes), graph) + divergence / graph.nodes**2
            return total + feature_loss(codes) if feature_loss else total

        return loss


class DGLFRM(VGAE):
    """Codes z = b * r of bits b and Normal strengths r, with decoders for edges and features.

    Bit j is on with prior probability v_1 ... v_j, where each stick v is Beta(alpha, 1). A stick's
    posterior is one Kumaraswamy for all nodes, and a bit's is a Concrete whose logit is the
    prior's plus the encoder's.
    """

    heads = 3

    def __init__(
        self,
        encoder: Callable[[int], nn.Module],
        latent: int,
        columns: int,
        generator: np.random.Generator,
    ) -> None:
        super().__init__(encoder, latent, columns, generator)
        self.alpha = latent / _TRUNCATION_PER_ALPHA
        self.log_sticks = nn.Parameter(
            torch.tensor([[math.log(self.alpha)], [0]]).repeat(1, latent)
        )
        self.decoder = nn.Sequential(
            _linear(latent, _DECODER[0], generator),
            nn.LeakyReLU(0.2),
            _linear(*_DECODER, generator),
        )
        if columns:
            self.feature_decoder = _linear(latent, columns, generator)

    def bits(self, outputs: Tensor) -> Tensor:
        """The probability that each is on, at the sticks' medians."""
        shift = outputs.chunk(self.heads, dim=1)[2]
        return (self._prior_logits(shift.new_tensor(0.5)) + shift).sigmoid()

    def codes(self, outputs: Tensor) -> Tensor:
        return self.bits(outputs) * super().codes(outputs)

    def draw(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """The bits' divergence has no closed form, and is estimated at the draw."""
        strengths, of_strengths = super().draw(outputs)
        shift = outputs.chunk(self.heads, dim=1)[2]
        prior = self._prior_logits(self.noise.uniform(shift[0]))
        posterior = prior + shift
        drawn = (posterior + self.noise.uniform(shift).logit()) / _POSTERIOR_TEMPERATURE
        of_bits = concrete_log_density(drawn, posterior, _POSTERIOR_TEMPERATURE)
        of_bits = of_bits - concrete_log_density(drawn, prior, _PRIOR_TEMPERATURE)
        a, b = self.log_sticks.exp()
        of_sticks = kumaraswamy_divergence(a, b, self.alpha)
        return drawn.sigmoid() * strengths, of_strengths + of_bits.sum() + of_sticks.sum()

    def _prior_logits(self, uniform: Tensor) -> Tensor:
        a, b = self.log_sticks.exp()
        log_shares = log_kumaraswamy(a, b, uniform).cumsum(0).clamp(max=-1e-6)
        return log_shares - (-log_shares.expm1()).log()


def _edge_loss(vectors: Tensor, graph: GraphSums) -> Tensor:
    """As published, edges and non-edges weigh half each, and every node has a loop to explain."""
    loops = graph.over_nodes(softplus(-(vectors**2).sum(1))) / max(graph.arcs, 1)
    return (link(vectors, graph) + loops) / 2


def _linear(inputs: int, outputs: int, generator: np.random.Generator) -> nn.Linear:
    """With Glorot's start, drawn from `generator` and not from torch's global state."""
    layer = nn.Linear(inputs, outputs, device="meta")
    layer.weight = glorot(outputs, inputs, generator)
    layer.bias = nn.Parameter(torch.zeros(outputs))
    return layer
