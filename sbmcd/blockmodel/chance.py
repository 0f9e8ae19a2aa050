"""Tells faint communities from those that any graph with the same degrees has by chance."""

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.coarsening import communities, is_large
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network, leiden

_MOST_REWIRINGS = 100
_SWAP_ROUNDS = 12


def beats_chance(
    adjacency: sparse.csr_array, directed: bool, components: np.ndarray, rng: np.random.Generator
) -> bool:
    """Whether no rewiring of the graph has a higher modularity.

    A large graph gets few rewirings, and must win by a margin.
    """

    def modularity(graph: sparse.csr_array) -> float:
        network = Network.of(graph, directed)
        labels = communities(network, rng) if is_large(graph) else leiden(network, 1.0, rng)
        return Counts.of(graph, directed).merged(labels).modularity

    # A sparse random graph is one large component and many trees, so those are rewired together.
    sizes = np.bincount(components)
    arcs = np.bincount(components, np.diff(adjacency.indptr))
    is_tree = arcs < (sizes if directed else 2 * sizes)
    components = np.where(is_tree[components], sizes.argmax(), components)
    rewirings = int(
        np.clip(300_000 / adjacency.nnz, 1 if is_large(adjacency) else 3, _MOST_REWIRINGS)
    )
    bar = modularity(adjacency) + 1e-9 - 0.03 * (1 / rewirings - 1 / _MOST_REWIRINGS)
    return all(
        modularity(rewired(adjacency, directed, components, rng)) <= bar for _ in range(rewirings)
    )


def rewired(
    adjacency: sparse.csr_array, directed: bool, components: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """A random simple graph with the same degrees. Edges and weights stay in their component."""
    n = adjacency.shape[0]
    edges = (adjacency if directed else sparse.triu(adjacency)).tocoo()
    order = np.argsort(components[edges.row], kind="stable")
    ends = np.array([edges.row, edges.col], np.int64)[:, order]
    home, weights = components[ends[0]], edges.data[order]
    first = np.flatnonzero(home[:-1:2] == home[1::2]) * 2
    second = first + 1

    def keys(pairs: np.ndarray) -> np.ndarray:
        return np.array([n, 1]) @ (pairs if directed else np.sort(pairs, axis=0))

    # In a large graph nearly every swap is taken, so that one round moves nearly every edge.
    for _ in range(1 + _SWAP_ROUNDS * 100_000 // max(len(home), 110_000)):
        ends = ends[:, np.argsort(home + rng.random(len(home)))]
        if not directed:
            ends = np.where(rng.random(len(home)) < 0.5, ends, ends[::-1])
        swapped = ends.copy()
        swapped[1, first], swapped[1, second] = ends[1, second], ends[1, first]
        _, which, repeats = np.unique(np.r_[keys(swapped), keys(ends)], False, True, True)
        new = (repeats[which[: len(home)]] == 1) & (swapped[0] != swapped[1])
        taken = first[new[first] & new[second]]
        ends[:, np.r_[taken, taken + 1]] = swapped[:, np.r_[taken, taken + 1]]
    graph = sparse.csr_array((weights, tuple(ends)), shape=(n, n))
    return graph if directed else (graph + graph.T).tocsr()
