"""The default preset's network and objective: a correction to a start, on edges and features."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sbmcd.blockmodel.refinement import RIDGE
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.primitives.dropout import dropout
from sbmcd.neural.primitives.shard import NodeMatrix
from sbmcd.neural.primitives.sparse import SparseMatrix

_SKIP_GAIN = 3.0
_GATE_GAIN = 10.0


class Started(nn.Module):
    """logits = start + Y + trust * (G Y + G G Y + gate * encoder(X)), with Y = (X - mean) W.

    The start's logits are basis @ centres + offsets. W and the gate begin at 0, so an untrained
    network repeats the start. Where the basis is redundant, as many smoothed features are, training
    drops parts of it too, which makes the other terms learn to stand in for it.
    """

    centres: Tensor
    offsets: Tensor
    mean: Tensor
    trust: Tensor
    feature_weight: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        fixed: dict[str, np.ndarray],
        rate: float,
        generator: np.random.Generator,
    ) -> None:
        super().__init__()
        self.encoder, self.rate, self.generator = encoder, rate, generator
        for name in ("centres", "offsets", "mean", "trust", "feature_weight", "is_redundant"):
            self.register_buffer(name, torch.tensor(fixed[name], dtype=torch.float32))
        self.hides_start = bool(fixed["is_redundant"])
        self.skip = nn.Parameter(torch.zeros(len(self.mean), len(self.offsets)))
        self.gate = nn.Parameter(torch.zeros(len(self.offsets)))

    def forward(self, x: Tensor | SparseMatrix, graph: NodeMatrix, basis: Tensor) -> Tensor:
        deep = self.encoder(x, graph)
        if self.training:
            x = dropout(x, self.rate, self.generator, graph.shard)
        hiding = self.rate * self.hides_start * self.training
        start = dropout(basis, hiding, self.generator, graph.shard)
        assert isinstance(start, Tensor)
        # In place, since on a large graph each new array costs as much as a sparse product.
        skip = _SKIP_GAIN * self.skip
        own = (x @ skip).sub_(self.mean @ skip)
        logits = (graph @ (graph @ own).add_(own)).addcmul_(deep, self.gate * _GATE_GAIN)
        return logits.mul_(self.trust).add_(own).add_(self.offsets).addmm_(start, self.centres)


def feature_loss(memberships: Tensor, descriptors: Tensor, graph: GraphSums) -> Tensor:
    """Minus the log-likelihood per node of descriptors that are Normal given the community.

    The descriptors have unit covariance. With the means and the shared covariance at their best,
    what is left is half the log determinant of that covariance, taken here on its k x k side.
    """
    sizes = graph.over_nodes(memberships) + 1e-6
    centres = graph.inner(memberships, descriptors) * (sizes * graph.nodes).rsqrt()[:, None]
    identity = torch.eye(len(sizes), device=sizes.device)
    return 0.5 * torch.linalg.slogdet((1 + RIDGE) * identity - centres @ centres.t()).logabsdet


def edge_scale(loss: Callable[[Tensor], Tensor], memberships: Tensor, graph: GraphSums) -> float:
    """The factor that puts any edge loss in nats, so that one balance with features serves all.

    It makes the loss's gain from no communities to `memberships` equal their mutual information
    across an edge.
    """
    joint = graph.blocks(memberships).counts.double() + 1e-12
    joint /= joint.sum()
    information = (joint * (joint / torch.outer(joint.sum(1), joint.sum(0))).log()).sum()
    shares = graph.over_nodes(memberships) / graph.nodes
    gain = abs(float(loss(shares.expand_as(memberships)) - loss(memberships)))
    return float(information) / gain if gain > 1e-12 and information > 1e-6 else 1.0
