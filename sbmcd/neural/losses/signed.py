"""What a graph's negative ties add to a block model's loss."""

import torch
from torch import Tensor

from sbmcd.neural.losses.sums import GraphSums

_TINY = 1e-6


def opposition(memberships: Tensor, negative: GraphSums) -> Tensor:
    """The negative log-likelihood ratio per tie of `model/opposition.py`, for soft memberships.

    With a the share of the ties that lie inside communities, and e the share that the degrees
    predict, it is sign(a - e) KL(a || e).
    """
    blocks = negative.blocks(memberships)
    total = blocks.out_degrees.sum()
    inside = torch.stack([blocks.counts.trace(), blocks.out_degrees @ blocks.in_degrees / total])
    found, expected = (inside / total).clamp(_TINY, 1 - _TINY)
    rest = (1 - found) * ((1 - found) / (1 - expected)).log()
    return (found - expected).sign() * (found * (found / expected).log() + rest)
