"""Which community carries on which earlier one."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

KINSHIP = 0.25
"""A successor shares at least this much of the smaller community of the two."""


def successors(earlier: sparse.csr_array, later: sparse.csr_array) -> np.ndarray:
    """For each earlier community a later one or -1, and after them the later ones left over.

    Both are nodes x communities. The pairing lets the most nodes keep their number.
    """
    earlier, later = earlier.sign(), later.sign()
    shared = (later.T @ earlier).tocoo()
    smaller = np.minimum(later.sum(axis=0)[shared.row], earlier.sum(axis=0)[shared.col])
    shared.data *= shared.data >= KINSHIP * smaller
    shared.eliminate_zeros()

    count, numbers = shared.shape
    staying_single = sparse.eye_array(count) / (count + 1)
    choices = sparse.hstack([shared, staying_single], format="csr")
    communities, chosen = min_weight_full_bipartite_matching(choices, maximize=True)
    paired, order = chosen < numbers, np.full(numbers, -1)
    order[chosen[paired]] = communities[paired]
    return np.concatenate([order, communities[~paired & (later.sum(axis=0) > 0)]])


def continued(earlier: sparse.csr_array, later: sparse.csr_array) -> np.ndarray:
    """For each later community, the earlier one that lies whole in it and is most of it, or -1."""
    earlier, later = earlier.sign(), later.sign()
    shared, found = (later.T @ earlier).tocoo(), np.full(later.shape[1], -1)
    whole = shared.data == earlier.sum(axis=0)[shared.col]
    whole &= 2 * shared.data > later.sum(axis=0)[shared.row]
    found[shared.row[whole]] = shared.col[whole]
    return found
