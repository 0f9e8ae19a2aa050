"""Folds any number of communities onto the network's few output columns, and unfolds them.

Communities that share a column hardly touch, so a node's column and its neighbours name its
community. Memory and time then grow with the nodes, not with nodes times communities.
"""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot, strongest

WIDTH = 32
WIDEST = 256
"""With features, each community needs a column of its own, up to this many."""


def fold(links: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each community's column: largest first, the one that it links to least, then the lightest."""
    members = one_hot(labels)
    between = members.T.tocsr() @ links @ members
    if between.shape[0] <= WIDTH:
        return np.arange(between.shape[0])
    volumes = between.sum(axis=1)
    columns, loads = np.full(len(volumes), WIDTH), np.zeros(WIDTH)
    for community in np.argsort(-volumes, kind="stable"):
        row = slice(*between.indptr[community : community + 2])
        clashes = np.bincount(columns[between.indices[row]], between.data[row], WIDTH + 1)[:WIDTH]
        columns[community] = np.argmin(clashes + volumes[community] * loads / volumes.sum())
        loads[columns[community]] += volumes[community]
    return columns


def unfold(
    memberships: np.ndarray, columns: np.ndarray, links: sparse.csr_array, start: np.ndarray
) -> np.ndarray:
    """Each node's likeliest community among those where it or a neighbour started, or -1."""
    members = one_hot(start, len(columns))
    near = links @ members + 1e-3 * members
    likelihood = memberships[entry_rows(near), columns[near.indices]].astype(np.float64)
    near.data = likelihood * (1 + 1e-9 * near.data)
    return strongest(near)


def spread(links: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Gives each node labelled -1 its neighbours' label, ring by ring from the labelled nodes."""
    labels = labels.copy()
    ring = np.flatnonzero(labels < 0)
    while len(ring):
        arcs = links[ring]
        known = labels[arcs.indices] >= 0
        cells = entry_rows(arcs)[known], labels[arcs.indices[known]]
        votes = sparse.csr_array(
            (arcs.data[known], cells), (len(ring), len(labels) + labels.max() + 1)
        )
        labels[ring] = strongest(votes)
        ring = np.unique(links[ring[labels[ring] >= 0]].indices)
        ring = ring[labels[ring] < 0]
    return labels
