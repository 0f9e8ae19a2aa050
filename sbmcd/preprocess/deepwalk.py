"""DeepWalk (Perozzi et al. 2014): skip-gram with negative sampling on random walks."""

import numpy as np
from scipy import sparse

from sbmcd.compute.kernels import compiled
from sbmcd.core.graph import Graph

_WALKS, _LENGTH, _WINDOW, _NEGATIVES = 10, 40, 5, 5
_FIRST_RATE = 0.025
_BATCH = 4096
"""Walks held at a time."""


def deepwalk(graph: Graph, width: int, rng: np.random.Generator) -> np.ndarray:
    """Nodes x width. Walks ignore direction, and follow an edge in proportion to its weight."""
    links = graph.symmetric
    chances = sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1e-300)) @ links
    reach = np.append(0, np.cumsum(chances.data))
    noise = np.repeat(
        np.arange(graph.nodes), np.rint(4 * np.diff(links.indptr) ** 0.75).astype(int)
    )
    vectors = (rng.random((graph.nodes, width), np.float32) - 0.5) / width
    contexts = np.zeros_like(vectors)
    origins = np.concatenate([rng.permutation(np.flatnonzero(graph.linked)) for _ in range(_WALKS)])
    batch = min(_BATCH, graph.nodes)
    for done in range(0, len(origins), batch):
        walks = _walks(chances, reach, origins[done : done + batch], rng)
        _skip_gram(walks, noise, vectors, contexts, _FIRST_RATE * (1 - done / len(origins)), rng)
    return vectors - vectors[graph.linked].mean(axis=0)


def _walks(
    chances: sparse.csr_array, reach: np.ndarray, origins: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A row per origin. `reach` is the running sum of `chances`, whose rows each sum to 1."""
    steps = [origins]
    for _ in range(_LENGTH - 1):
        first, end = chances.indptr[steps[-1]], chances.indptr[steps[-1] + 1]
        arcs = np.searchsorted(reach, reach[first] + rng.random(len(origins))) - 1
        steps.append(chances.indices[np.clip(arcs, first, end - 1)])
    return np.column_stack(steps)


@compiled(fastmath={"contract", "reassoc"})
def _skip_gram(
    walks: np.ndarray,
    noise: np.ndarray,
    vectors: np.ndarray,
    contexts: np.ndarray,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """A logistic step toward each node that follows in the window, and away from random ones."""
    change = np.empty(vectors.shape[1], np.float32)
    for walk in walks:
        for place in range(len(walk)):
            own = vectors[walk[place]]
            for near in walk[place + 1 : place + 1 + _WINDOW]:
                change[:] = 0
                for draw in range(1 + _NEGATIVES):
                    other = contexts[noise[int(rng.random() * len(noise))] if draw else near]
                    score = np.float32(0)
                    for j in range(len(own)):
                        score += own[j] * other[j]
                    step = np.float32(rate * ((draw == 0) - 1 / (1 + np.exp(-score))))
                    for j in range(len(own)):
                        change[j] += step * other[j]
                        other[j] += step * own[j]
                own += change
