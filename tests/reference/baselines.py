"""The losses of Appendix B as the paper writes them, on dense float64 matrices."""

import torch

from tests.reference.sbm import split


def nocd(z, a):
    """Eq. 17, with the density as a background rate."""
    weight, present, absent = split(z @ z.T, a)
    present = present + (a > 0).double().mean()
    return -(weight * (1 - (-present).exp()).log()).mean() + absent.mean()


def link(z, a):
    """Eq. 18."""
    weight, present, absent = split((z @ z.T).sigmoid(), a)
    return -(weight * present.log()).mean() - (1 - absent).log().mean()


def dmon(z, a, regularizer=0.0):
    """Eq. 20, with Leicht and Newman's null model for a directed graph."""
    (n, k), m = z.shape, a.sum()
    modularity = torch.trace(z.T @ (a - torch.outer(a.sum(1), a.sum(0)) / m) @ z) / m
    return regularizer * (k**0.5 / n * z.sum(0).norm() - 1) - modularity


def markov(z, a, markov_time=1):
    """Eq. 22. On an undirected graph pi @ walk is pi."""
    pi = a.sum(1) / a.sum()
    walk = torch.linalg.matrix_power((a / a.sum(1, keepdim=True)).nan_to_num(), markov_time)
    return -torch.trace(z.T @ (pi.diag() @ walk - torch.outer(pi, pi @ walk)) @ z)


def normalised(a):
    return (a / torch.outer(a.sum(1), a.sum(0)).sqrt()).nan_to_num()


def mincut(z, a):
    """Eq. 24."""
    a, k = normalised(a), z.shape[1]
    cut = torch.trace(z.T @ a @ z) / torch.trace(z.T @ ((a.sum(0) + a.sum(1)) / 2).diag() @ z)
    return (z.T @ z / (z.T @ z).norm() - torch.eye(k).double() / k**0.5).norm() - cut
