"""The default preset's network and objective: a correction to a start, on edges and features."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sbmcd.constants import RIDGE
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.shard import NodeMatrix
from sbmcd.neural.primitives.sparse import SparseMatrix

_SKIP_GAIN = 3.0
_GATE_GAIN = 10.0


class Correction(nn.Module):
    """logits = start + Y + reach * (G Y + G G Y + gate * encoder(X)), with Y = (X - mean) W.

    W and the gate begin at 0, so an untrained network repeats the start. Training hides a part of
    the nodes' own labels, which makes the other terms learn to stand in for them.
    """

    mean: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        mean: np.ndarray,
        width: int,
        rate: float,
        generator: np.random.Generator,
    ) -> None:
        super().__init__()
        self.encoder, self.rate, self.generator = encoder, rate, generator
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.skip = nn.Parameter(torch.zeros(len(mean), width))
        self.gate = nn.Parameter(torch.zeros(width))
        self.reach = nn.Parameter(torch.ones(()))

    def forward(
        self,
        x: Tensor | SparseMatrix,
        graph: NodeMatrix,
        around: Tensor | None = None,
        own: Tensor | None = None,
    ) -> Tensor:
        """Without the start's two parts, the correction alone."""
        out = self.encoder(x, graph).mul_(self.gate * (_GATE_GAIN * self.reach))
        if self.training:
            x = dropout(x, self.rate, self.generator, graph.shard)
        # In place and reusing `spread`, so that a large graph has three arrays at a time.
        skip = _SKIP_GAIN * self.skip
        out.add_(spread := (x @ skip).sub_(self.mean @ skip))
        spread = (graph @ spread).add_(spread)
        out.addcmul_(graph @ spread, self.reach)
        if around is None or own is None:
            return out
        shown = dropout(own, self.rate * self.training, self.generator, graph.shard)
        return out.add_(around).add_(shown)


def feature_loss(memberships: Tensor, components: Tensor, graph: GraphSums) -> Tensor:
    """Minus the log-likelihood per node of components that are Normal given the community.

    The components have unit covariance. With the means and the shared covariance at their best,
    what is left is half the log determinant of that covariance, taken here on its k x k side.
    """
    sizes = graph.over_nodes(memberships) + 1e-6
    centres = graph.inner(memberships, components) * (sizes * graph.nodes).rsqrt()[:, None]
    identity = torch.eye(len(sizes), device=sizes.device)
    return 0.5 * torch.linalg.slogdet((1 + RIDGE) * identity - centres @ centres.t()).logabsdet


def entropy(memberships: Tensor, graph: GraphSums) -> Tensor:
    """Of the communities' shares of the nodes."""
    shares = graph.over_nodes(memberships) / graph.nodes
    return -(shares * (shares + 1e-9).log()).sum()


def relative(loss: Callable[[Tensor], Tensor], start: Tensor, graph: GraphSums) -> float:
    """The factor that makes the loss fall by 1 from no communities to these memberships."""
    shares = graph.over_nodes(start) / graph.nodes
    before, after = float(loss(shares.expand_as(start))), float(loss(start))
    return 1 / max(abs(before - after), 0.01 * abs(before), 1e-6)
