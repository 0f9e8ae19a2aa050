"""What a graph's negative ties add to a block model's loss."""

from torch import Tensor

from sbmcd.neural.losses.sums import GraphSums


def opposition(memberships: Tensor, negative: GraphSums) -> Tensor:
    """The share of the ties that lie inside communities, less what the degrees predict.

    It is the negative log-likelihood per tie of `model/opposition.py` at fixed rates (Newman 2016).
    Fitted rates would be equal at random weights, and leave no gradient.
    """
    blocks = negative.blocks(memberships)
    total = blocks.out_degrees.sum()
    return (blocks.counts.trace() - blocks.out_degrees @ blocks.in_degrees / total) / total
