"""The stochastic block model losses of Arliss and Mueller, Eq. 8-16 and 25.

Each takes soft memberships P, nodes x k with rows that sum to 1, and gives a scalar. The block
matrix Theta = P'AP / (n n') of Eq. 3 is computed from P and is not detached. The rate of the pair
(u, v) is r = P_u' Theta P_v, and w is an arc's weight.

`balanced` gives the paper's form, the mean over arcs plus the mean over non-edges. Otherwise the
loss is the negative log-likelihood per arc. `regularizer` is alpha in Eq. 16.
"""

import torch
from torch import Tensor

from sbmcd.neural.losses.sums import Blocks, GraphSums
from sbmcd.neural.primitives.pairs import Term

# What an arc costs, and what a non-edge costs.
_POISSON = Term(log=-1, linear=1), Term(linear=1)
_BERNOULLI = Term(log=-1), Term(complement=-1)


def soft_memberships(logits: Tensor) -> Tensor:
    """The softmax of each row (Eq. 7), at least e^-25 so that no product is a slow denormal."""
    return (logits - logits.detach().amax(1, keepdim=True)).clamp(min=-25).softmax(1)


def poisson(
    memberships: Tensor, graph: GraphSums, balanced: bool = True, regularizer: float = 0.0
) -> Tensor:
    """Eq. 10 and 25: an arc costs r - w ln r, and a non-edge r."""
    blocks = graph.blocks(memberships)
    loss = graph.over_dyads(memberships @ blocks.matrix, memberships, *_POISSON, balanced)
    return _regularized(loss, blocks, regularizer)


def poisson_dc(
    memberships: Tensor, graph: GraphSums, balanced: bool = True, regularizer: float = 0.0
) -> Tensor:
    """`poisson` with the rate phi_u phi_v r, where phi is the degree correction of Eq. 6.

    The balanced form hardly charges for high rates, so it takes the phi that cannot be inflated.
    """
    blocks = graph.blocks(memberships)
    sending, receiving = graph.degree_corrections(memberships, blocks, per_member=balanced)
    source, target = sending * memberships @ blocks.matrix, receiving * memberships
    return _regularized(graph.over_dyads(source, target, *_POISSON, balanced), blocks, regularizer)


def bernoulli(
    memberships: Tensor, graph: GraphSums, balanced: bool = True, regularizer: float = 0.0
) -> Tensor:
    """Eq. 12: an arc costs -w ln r, and a non-edge -ln(1 - r).

    Weights can lift Theta above 1, where it is clamped.
    """
    blocks = graph.blocks(memberships)
    source = memberships @ blocks.matrix.clamp(max=1)
    loss = graph.over_dyads(source, memberships, *_BERNOULLI, balanced)
    return _regularized(loss, blocks, regularizer)


def bernoulli_dc(
    memberships: Tensor, graph: GraphSums, balanced: bool = True, regularizer: float = 0.0
) -> Tensor:
    """`bernoulli` with the rate phi_u phi_v r, where phi of Eq. 6 is clamped to 1."""
    blocks = graph.blocks(memberships)
    sending, receiving = graph.degree_corrections(memberships, blocks)
    source = sending.clamp(max=1) * memberships @ blocks.matrix.clamp(max=1)
    loss = graph.over_dyads(source, receiving.clamp(max=1) * memberships, *_BERNOULLI, balanced)
    return _regularized(loss, blocks, regularizer)


def match(
    memberships: Tensor, graph: GraphSums, balanced: bool = True, regularizer: float = 0.0
) -> Tensor:
    """Eq. 15 per arc: -tr(A' P Theta P'), which is minus the sum of P'AP * Theta.

    It has no term for the non-edges, so `balanced` changes nothing.
    """
    blocks = graph.blocks(memberships)
    loss = -(blocks.counts * blocks.matrix).sum() / max(graph.arcs, 1)
    return _regularized(loss, blocks, regularizer)


def _regularized(loss: Tensor, blocks: Blocks, strength: float) -> Tensor:
    """Eq. 16: adds alpha ||1 - diag(Theta)||."""
    if not strength:
        return loss
    return loss + strength * torch.linalg.vector_norm(1 - blocks.matrix.diagonal())
