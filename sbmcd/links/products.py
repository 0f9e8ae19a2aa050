"""The chance of an edge whose log odds are an inner product, and the pairs where it is highest."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

_PARTNERS = 20_000
_ROWS = 256
_CHUNK = 1 << 16


@dataclass(frozen=True)
class InnerProducts:
    adjacency: sparse.csr_array
    directed: bool
    vectors: np.ndarray
    """Nodes x dimensions, in float64."""

    def scores(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Log odds, which keep their order where probabilities round to 1."""
        parts = np.array_split(np.stack([sources, targets]), 1 + len(sources) // _CHUNK, axis=1)
        return np.concatenate([np.vecdot(self.vectors[u], self.vectors[v]) for u, v in parts])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def candidates(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` best non-edges that have an end among the 20,000 longest vectors.

        Nodes go by falling length, and each meets the longer ones. A product is at most that of
        the lengths, which soon rules out all the rest.
        """
        lengths = np.linalg.norm(self.vectors, axis=1)
        order = np.argsort(-lengths, kind="stable")
        vectors, lengths = self.vectors[order], lengths[order]
        arcs = self.adjacency[order][:, order]
        pairs, best, bar = np.empty((2, 0), int), np.empty(0), -np.inf
        for first in range(0, len(order), _ROWS):
            rows = np.arange(first, min(first + _ROWS, len(order)))
            reach = np.count_nonzero(lengths[first] * lengths[: min(rows[-1], _PARTNERS)] > bar)
            if not reach:
                break
            products = vectors[rows] @ vectors[:reach].T
            row, column = np.nonzero((products > bar) & (np.arange(reach) < rows[:, None]))
            new, scores = np.stack([rows[row], column]), products[row, column]
            if self.directed:
                new, scores = np.hstack([new, new[::-1]]), np.tile(scores, 2)
            if len(scores):
                absent = arcs[new[0], new[1]] == 0
                pairs, best = np.hstack([pairs, new[:, absent]]), np.append(best, scores[absent])
            if len(best) > count:
                kept = np.argpartition(-best, count)[:count]
                pairs, best, bar = pairs[:, kept], best[kept], best[kept].min()
        sources, targets = order[pairs] if self.directed else np.sort(order[pairs], axis=0)
        return sources, targets
