"""How a saved model of format 1 finds further memberships. Its answers depend on this rule."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot
from sbmcd.model.affiliation import outer_rate

_SHARE = 0.4
_DEVIATIONS = 3.0
_ROUNDS = 8


def further_memberships(links: sparse.csr_array, labels: np.ndarray, k: int) -> sparse.csr_array:
    """Nodes x k, holding for each further membership a strength between 1/2 and 1.

    A node also joins a community if its links to it are more than mixing explains, and come to a
    fair share of its own links and of those that a typical member has inside. Members who joined
    count in the next round.
    """
    links = links * (links.nnz / max(links.sum(), 1e-9))
    first, degrees = one_hot(labels, k), links.sum(axis=1)
    members = first
    for _ in range(_ROUNDS):
        ties = links @ members
        rows, columns = entry_rows(ties), ties.indices
        typical = ties.multiply(members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
        rate = outer_rate(links, members) / max(links.nnz, 1)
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
