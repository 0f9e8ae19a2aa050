"""Shrinks a large graph to pieces that no sensible partition would cut, for the search to group."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.leiden import Network, moved, visiting_order
from sbmcd.blockmodel.quotient import by_group
from sbmcd.compute.threads import in_threads
from sbmcd.core.observer import SILENT, Observer

LARGE = 1_000_000
_SETTLED = 0.05
_BATCH = 1 << 19
"""Communities are split in batches of about this many arcs."""
_COHESIVE = 0.5
"""Pieces stop growing once their modularity inside the communities reaches this."""


def size(adjacency: sparse.csr_array) -> int:
    """The work of a pass over the graph, in arcs. A node's dense rows cost as much as 30."""
    return adjacency.nnz + 30 * adjacency.shape[0]


def is_large(adjacency: sparse.csr_array) -> bool:
    return size(adjacency) > LARGE


def communities(network: Network, rng: np.random.Generator) -> np.ndarray:
    """Labels from 0 of high modularity, in a few passes over the arcs."""
    price = network.price(1.0)
    *_, (labels, _) = _levels(network, price, rng)
    return moved(network, labels, visiting_order(len(network), rng), price, _SETTLED)


def pieces(network: Network, rng: np.random.Generator, observer: Observer = SILENT) -> np.ndarray:
    """Labels from 0: the `communities`, each split again as a graph of its own.

    The second search parts what modularity's resolution limit joined, and sees none of the edges
    between communities, which would mislead it.
    """
    with observer.stage("Grouping the nodes"):
        labels = communities(network, rng)
    order, places = by_group(labels), np.empty(len(labels), np.int32)
    places[order] = np.arange(len(labels))
    arcs = np.bincount(labels, np.diff(network.links.indptr))
    batch_of = ((np.cumsum(arcs) - arcs) // _BATCH)[labels[order]]
    batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)

    def split(task: tuple[np.ndarray, np.random.Generator]) -> np.ndarray:
        nodes, own_rng = task
        rows = network.links[nodes]
        rows.indices = places[rows.indices] - places[nodes[0]]
        found = _split(rows, labels[nodes] - labels[nodes[0]], own_rng)
        advance()
        return found

    with observer.stage("Splitting the groups", len(batches)) as advance:
        found = in_threads(split, list(zip(batches, rng.spawn(len(batches)), strict=True)))
    firsts = np.cumsum([0, *(each.max() + 1 for each in found[:-1])])
    return np.concatenate([each + first for each, first in zip(found, firsts, strict=True)])[places]


def _split(rows: sparse.csr_array, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`rows` are those of whole communities, in order, and their columns count from the first."""
    others = np.concatenate([labels, [-1]])[np.clip(rows.indices, -1, len(labels))]
    kept = np.flatnonzero(np.repeat(labels, np.diff(rows.indptr)) == others)
    arcs = rows.data[kept], rows.indices[kept], np.searchsorted(kept, rows.indptr).astype(np.int32)
    within = sparse.csr_array(arcs, (len(labels), len(labels)))
    degrees, total = within.sum(axis=1), within.sum()
    # Scaled so that one price gives each community the null model of its own volume.
    degrees /= np.sqrt(np.maximum(np.bincount(labels, degrees), 1e-9))[labels]
    for found, rest in _levels(Network(within, np.column_stack([degrees] * 2), 0.5), 0.5, rng):
        if total - rest.links.sum() - rest.degrees.prod(axis=1).sum() >= _COHESIVE * total:
            return found
    return found


def _levels(
    network: Network, price: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Network]]:
    """Louvain's ever coarser partitions (Blondel et al. 2008), each with its groups' graph."""
    labels = np.arange(len(network))
    while True:
        n = len(network)
        groups = moved(network, np.arange(n), visiting_order(n, rng), price, _SETTLED)
        labels, network = groups[labels], network.merged(groups)
        yield labels, network
        if len(network) == n:
            return
