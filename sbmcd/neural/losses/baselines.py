"""The losses that Arliss and Mueller compare theirs with: Appendix B, Eq. 17-24.

Each takes the network's activated outputs Z, nodes x k, and gives a scalar. The catalog names the
activation that each expects. A is the adjacency, and m the sum of its weights.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from sbmcd.neural.losses.sums import GraphSums

_TINY = 1e-12


def nocd(affiliations: Tensor, graph: GraphSums) -> Tensor:
    """Eq. 17 (Shchur and Günnemann 2019), for Z >= 0 and the rate r = Z_u . Z_v.

    The mean of -ln(1 - exp(-r)) over the arcs, plus the mean of r over the non-edges. An arc's
    rate includes the graph's density, or one whose ends share no community would cost infinity.
    """
    rates = graph.arc_rates(affiliations) + graph.arcs / graph.nodes**2
    present = -torch.log(-torch.expm1(-rates))
    return graph.mean_over_arcs(present) + graph.mean_non_edge_rate(affiliations)


def link(embeddings: Tensor, graph: GraphSums) -> Tensor:
    """Eq. 18: the cross-entropy of sigmoid(Z_u . Z_v), as a mean over arcs plus over non-edges.

    The second mean has no closed form, so it is always sampled.
    """
    present = softplus(-graph.arc_rates(embeddings))
    absent = softplus(graph.sampled_non_edge_rates(embeddings))
    return graph.mean_over_arcs(present) + graph.mean_over_sample(absent)


def markov(outputs: Tensor, graph: GraphSums, markov_time: int = 1) -> Tensor:
    """Eq. 22: minus the Markov stability tr(Z'(Pi M^t - pi'pi) Z), with M = D^-1 A.

    That is the covariance of Z between the ends of a walk of t steps, which sets out from a node
    in proportion to its out-degree. On a directed graph pi is not stationary, so the second pi is
    where the walk ends. At t = 1 this is minus the modularity.
    """
    degrees = graph.out_degrees[:, None]
    walked = graph.adjacency @ outputs
    for _ in range(markov_time - 1):
        walked = graph.adjacency @ (walked / degrees.clamp(min=_TINY))
    total = graph.over_nodes(degrees).clamp(min=_TINY)
    joint = graph.over_nodes(outputs * walked) / total
    at_start, at_end = graph.over_nodes(degrees * outputs) / total, graph.over_nodes(walked) / total
    return (at_start * at_end - joint).sum()


def dmon(memberships: Tensor, graph: GraphSums, regularizer: float = 0.0) -> Tensor:
    """Eq. 20 (Tsitsulin et al. 2023): minus the modularity, plus `regularizer` times the collapse.

    The collapse, sqrt(k) / n ||sum of Z's rows|| - 1, is 0 for communities of equal size.
    """
    shares = graph.over_nodes(memberships) / graph.nodes
    collapse = len(shares) ** 0.5 * torch.linalg.vector_norm(shares) - 1
    return markov(memberships, graph) + regularizer * collapse


def mincut(memberships: Tensor, graph: GraphSums) -> Tensor:
    """Eq. 24 (Bianchi et al. 2020): -tr(Z'NZ) / tr(Z'DZ) + ||Z'Z / ||Z'Z|| - I / sqrt(k)||.

    N is A divided by the roots of its ends' degrees. D holds the means of N's row and column sums,
    which keeps the ratio below 1 on a directed graph too.
    """
    normalised, degrees = graph.normalised
    inside = graph.over_nodes(memberships * (normalised @ memberships)).sum()
    volume = graph.over_nodes(degrees[:, None] * memberships**2).sum()
    gram = graph.inner(memberships, memberships)
    even = torch.eye(len(gram), dtype=gram.dtype, device=gram.device) / len(gram) ** 0.5
    overlap = torch.linalg.vector_norm(gram / torch.linalg.vector_norm(gram) - even)
    return overlap - inside / volume.clamp(min=_TINY)
