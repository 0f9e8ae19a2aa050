"""Grows a partition into a cover."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot

_SHARE = 0.4
_DEVIATIONS = 3.0
_ROUNDS = 8
_SAMPLED_ARCS = 100_000


def further_memberships(links: sparse.csr_array, labels: np.ndarray, k: int) -> sparse.csr_array:
    """Nodes x k, holding for each further membership a strength between 1/2 and 1.

    A node also joins a community if its links to it are more than mixing explains, and come to a
    fair share of its own links and of those that a typical member has inside. Members who joined
    count in the next round.
    """
    links = links * (links.nnz / max(links.sum(), 1e-9))
    first, degrees = one_hot(labels, k), links.sum(axis=1)
    arcs = np.random.default_rng(0).choice(links.nnz, min(links.nnz, _SAMPLED_ARCS), replace=False)
    ends = np.searchsorted(links.indptr, arcs, "right") - 1, links.indices[arcs]
    members = first
    for _ in range(_ROUNDS):
        ties = links @ members
        rows, columns = entry_rows(ties), ties.indices
        typical = typical_ties(ties, members)
        rate = _mixing(members, *ends, links.data[arcs]) / max(links.nnz, 1)
        chance = rate * degrees[rows] * (degrees @ members)[columns]
        needed = np.maximum(
            _SHARE * degrees[rows] ** 0.6 * typical[columns] ** 0.4,
            np.maximum(chance + _DEVIATIONS * np.sqrt(chance), 1.5),
        )
        joins = (ties.data >= needed) & (columns != labels[rows])
        strengths = 1 - 0.5 ** (ties.data[joins] / needed[joins])
        further = sparse.csr_array((strengths, (rows[joins], columns[joins])), first.shape)
        before, members = members, first + further.sign()
        if not (before != members).nnz:
            break
    return further


def typical_ties(ties: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    """For each community, the mean of its members' ties to it."""
    return ties.multiply(members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)


def _mixing(
    members: sparse.csr_array, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> float:
    """The weight of arcs that share no community, over that of the same arcs re-paired."""
    real, random = (
        weights @ (members[sources].multiply(members[others]).sum(axis=1) == 0)
        for others in (targets, np.roll(targets, 1))
    )
    return (real + 0.5) / (random + 0.5)
