"""Shrinks a large graph to pieces that no sensible partition would cut, for the search to group."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.local_moving import moved, visiting_order
from sbmcd.cluster.quotient import by_group
from sbmcd.compute.threads import in_threads
from sbmcd.core.membership import renumber

_SETTLED = 0.05
_BATCH = 1 << 19
"""Communities are split in batches of about this many arcs."""
_COHESIVE = 0.5
"""Pieces stop growing once their modularity inside the communities reaches this."""
_LEAK = 0.2
"""A piece stops growing on its own once less than this share of its arcs leaves it."""


def louvain(graph: LinkGraph, rng: np.random.Generator) -> np.ndarray:
    """Labels from 0 of high modularity, in a few passes over the arcs."""
    price = graph.price(1.0)
    labels = deque(_levels(graph, price, rng), maxlen=1)[0][0]  # Keeps no other level's graph.
    return moved(graph, labels, visiting_order(len(graph), rng), price, _SETTLED)


def pieces(graph: LinkGraph, rng: np.random.Generator) -> np.ndarray:
    """Labels from 0: the communities of `louvain`, each split again as a graph of its own.

    The second search parts what modularity's resolution limit joined, and sees none of the edges
    between communities, which would mislead it.
    """
    labels = louvain(graph, rng)
    order, places = by_group(labels), np.empty(len(labels), np.int32)
    places[order] = np.arange(len(labels))
    arcs = np.bincount(labels, np.diff(graph.links.indptr))
    batch_of = ((np.cumsum(arcs) - arcs) // _BATCH)[labels[order]]
    batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)

    def split(task: tuple[np.ndarray, np.random.Generator]) -> np.ndarray:
        nodes, own_rng = task
        rows = graph.links[nodes]
        rows.indices = places[rows.indices] - places[nodes[0]]
        return _split(rows, labels[nodes] - labels[nodes[0]], own_rng)

    found = in_threads(split, list(zip(batches, rng.spawn(len(batches)), strict=True)))
    firsts = np.cumsum([0, *(each.max() + 1 for each in found[:-1])])
    return np.concatenate([each + first for each, first in zip(found, firsts, strict=True)])[places]


def _split(rows: sparse.csr_array, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`rows` are those of whole communities, in order, and their columns count from the first."""
    others = np.concatenate([labels, [-1]])[np.clip(rows.indices, -1, len(labels))]
    kept = np.flatnonzero(np.repeat(labels, np.diff(rows.indptr)) == others)
    arcs = rows.data[kept], rows.indices[kept], np.searchsorted(kept, rows.indptr).astype(np.int32)
    within = sparse.csr_array(arcs, (len(labels), len(labels)))
    weights, total = within.sum(axis=1), within.data.sum(dtype=float)
    done = np.full(len(labels), -1)
    for found, rest in _levels(LinkGraph.of_each(within, labels), 0.5, rng):
        closed = rest.links.sum(axis=1) < _LEAK * np.bincount(found, weights)
        done = np.where((done < 0) & closed[found], done.max() + 1 + found, done)
        if total - 2 * rest.weight - rest.degrees.prod(axis=1).sum() >= _COHESIVE * total:
            break
    return renumber(np.where(done < 0, done.max() + 1 + found, done))


def _levels(
    graph: LinkGraph, price: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, LinkGraph]]:
    """Louvain's ever coarser partitions (Blondel et al. 2008), each with its groups' graph."""
    labels = np.arange(len(graph))
    while True:
        n = len(graph)
        groups = moved(graph, np.arange(n), visiting_order(n, rng), price, _SETTLED)
        labels, graph = groups[labels], graph.merged(groups)
        yield labels, graph
        if len(graph) == n:
            return
