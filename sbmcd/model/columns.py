"""Folds any number of communities onto the network's few output columns, and unfolds them.

Communities that share a column hardly touch, so a node's column and its neighbours name its
community. Memory and time then grow with the nodes, not with nodes times communities.
"""

import numpy as np
from scipy import sparse

from sbmcd.cluster.quotient import quotient
from sbmcd.core.membership import entry_rows, one_hot, strongest

WIDTH = 32
_LOYALTY = 2.0
"""The start knew each community's own rate and size, which a shared column does not."""


def fold(links: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each community's column: largest first, the one that it links to least, then the lightest."""
    between = quotient(links, labels)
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
    labels = start.copy()
    movers = np.flatnonzero(memberships.argmax(axis=1) != np.append(columns, -1)[start])
    members = one_hot(start, len(columns))
    near = links[movers] @ members + 1e-3 * members[movers]
    rows, own = entry_rows(near), columns[near.indices]
    cells = rows * memberships.shape[1] + own
    # A column's likelihood rests on the links to all its communities, not only on this one's.
    shares = near.data / np.bincount(cells, near.data)[cells]
    near.data = memberships[movers[rows], own] * shares**2 * (1 + 1e-9 * near.data)
    if len(columns) > memberships.shape[1]:
        near.data[near.indices == start[movers[rows]]] *= _LOYALTY
    labels[movers] = strongest(near)
    return labels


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
