"""The SBM losses as the paper writes them, on dense float64 matrices, pair by pair."""

import torch


def block_matrix(p, a):
    """Eq. 3."""
    sizes = p.sum(0)
    return (p.T @ a @ p) / torch.outer(sizes, sizes)


def degree_correction(p, degrees):
    """Eq. 6."""
    return (p @ p.sum(0)) * degrees / (p @ (p.T @ degrees))


def degree_over_mean(p, degrees):
    """Eq. 6 for hard memberships: a degree over the mean degree of the node's community."""
    return degrees / (p @ (p.T @ degrees / p.sum(0)))


def rates(p, a, corrected, cap=torch.inf, correction=degree_correction):
    rate = p @ block_matrix(p, a).clamp(max=cap) @ p.T
    if not corrected:
        return rate
    sending, receiving = (correction(p, a.sum(axis)).clamp(max=cap) for axis in (1, 0))
    return torch.outer(sending, receiving) * rate


def split(rate, a):
    """The arcs' weights, the arcs' rates, and the rates of the other pairs of distinct nodes."""
    return a[a > 0], rate[a > 0], rate[(a == 0) & ~torch.eye(len(a), dtype=torch.bool)]


def combine(arcs, non_edges, balanced):
    return arcs.mean() + non_edges.sum() / (max(len(non_edges), 1) if balanced else len(arcs))


def poisson(p, a, balanced, corrected=False):
    """Eq. 10 and 25."""
    correction = degree_over_mean if balanced else degree_correction
    weight, present, absent = split(rates(p, a, corrected, correction=correction), a)
    return combine(present - weight * present.log(), absent, balanced)


def bernoulli(p, a, balanced, corrected=False):
    """Eq. 12."""
    weight, present, absent = split(rates(p, a, corrected, cap=1), a)
    return combine(-weight * present.log(), -(1 - absent).log(), balanced)


def match(p, a, balanced):
    """Eq. 15."""
    return -torch.trace(a.T @ p @ block_matrix(p, a) @ p.T) / a.count_nonzero()


def regularizer(p, a):
    """Eq. 16."""
    return ((1 - block_matrix(p, a).diagonal()) ** 2).sum().sqrt()


LOSSES = {
    "poisson": poisson,
    "bernoulli": bernoulli,
    "poisson-dc": lambda p, a, balanced: poisson(p, a, balanced, corrected=True),
    "bernoulli-dc": lambda p, a, balanced: bernoulli(p, a, balanced, corrected=True),
    "match": match,
}
