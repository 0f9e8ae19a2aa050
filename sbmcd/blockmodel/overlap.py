"""Grows a partition into a cover."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot

TUNE = {}
_SHARE = 0.35
_DEVIATIONS = 3.0
_ROUNDS = 3


def further_memberships(links: sparse.csr_array, labels: np.ndarray, k: int) -> sparse.csr_array:
    """Nodes x k, holding for each further membership a strength between 1/2 and 1.

    A node also joins a community if its links to it are more than mixing explains, and come to a
    fair share both of its own links and of those that a typical member has inside. Members who
    joined count in the next round.
    """
    links = links * (links.nnz / max(links.sum(), 1e-9))
    first, degrees = one_hot(labels, k), links.sum(axis=1)
    volumes, total = degrees @ first, max(degrees.sum(), 1e-9)
    inside = (links @ first).multiply(first).sum()
    mixing = (total - inside) / max(total - volumes @ volumes / total, 1e-9)
    members = first
    for _ in range(TUNE.get("rounds", _ROUNDS)):
        ties = links @ members
        rows, columns = entry_rows(ties), ties.indices
        typical = ties.multiply(members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
        chance = mixing * degrees[rows] * (degrees @ members)[columns] / total
        needed = np.maximum(
            TUNE.get("share", _SHARE) * np.sqrt(degrees[rows] * typical[columns]),
            np.maximum(chance + TUNE.get("dev", _DEVIATIONS) * np.sqrt(chance), 1.5),
        )
        joins = (ties.data >= needed) & (columns != labels[rows])
        strengths = 1 - 0.5 ** (ties.data[joins] / needed[joins])
        further = sparse.csr_array((strengths, (rows[joins], columns[joins])), first.shape)
        members = first + further.sign()
    return further
