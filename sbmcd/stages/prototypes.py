"""Reads communities from vectors whose inner products are the log odds of an edge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import extended, k_means, means, silhouette, unit_rows
from sbmcd.config.fit import Settings
from sbmcd.core.membership import one_hot, renumber
from sbmcd.preprocess.sampling import sample_of
from sbmcd.search.candidates import entropy

_TINY = 1e-6
_MOST = 50
"""Inferred communities: as many as DGLFRM has bits."""
_PRICE = 0.07
"""Silhouette that each nat of a partition's entropy must bring."""


@dataclass(frozen=True)
class Prototypes:
    """A direction for each community. A node whose vector lies between two is in both."""

    directions: np.ndarray
    effective_dimensions: int
    """How many columns of the codes vary by more than a tenth of their prior's deviation."""

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        codes: np.ndarray,
        links: sparse.csr_array,
        settings: Settings,
        rng: np.random.Generator,
    ) -> Self:
        """The mean directions of the vectors' clusters. A length tells more of degree than kind."""
        directions = unit_rows(vectors)
        if not (k := settings.k):
            labels = _most_distinct(directions, range(2, min(len(directions) // 3, _MOST) + 1), rng)
            labels = _without_intersections(labels, links) if settings.overlap else labels
            k = settings.max_k if labels.max() >= (settings.max_k or np.inf) else None
        if k:
            labels = _most_distinct(directions, [k] * 2, rng)
        effective = int(np.count_nonzero(codes.std(axis=0) > 0.1))
        return cls(unit_rows(means(directions, labels)[0]), effective)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """The log of a node's share in each community, relative to that in its nearest.

        Along the line from the nearest prototype to another, it rises from 0 to 1 at the middle.
        """
        cosines = unit_rows(vectors) @ self.directions.T
        behind = cosines.max(axis=1, keepdims=True) - cosines
        apart = np.maximum(1 - self.directions @ self.directions.T, _TINY)[cosines.argmax(axis=1)]
        return np.log(np.maximum(1 - behind / apart, _TINY))


def _most_distinct(points: np.ndarray, ks: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """The best of two runs of k-means at each k."""
    sample = sample_of(points)

    def worth(labels: np.ndarray) -> float:
        return silhouette(sample, labels) - _PRICE * entropy(labels)

    tries = (k_means(sample, k, rng) for k in [*ks, *ks] or [1])
    return extended(max(tries, key=worth), sample, points)


def _without_intersections(labels: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    """Gives -1 to each cluster that two others would claim, though they keep apart themselves.

    A cluster claims a smaller one that it links to at least half as densely as to itself.
    """
    members, sizes = one_hot(labels), np.bincount(labels)
    density = (members.T @ links @ members).toarray() / np.outer(sizes, sizes)
    claims = density * (density > density.diagonal() / 2) * (sizes > sizes[:, None])
    np.fill_diagonal(density, np.inf)
    between = np.array([(density < np.minimum.outer(row, row) / 2).any() for row in claims])
    return renumber(np.where(between[labels], -1, labels))
