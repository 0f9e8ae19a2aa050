"""Reads communities from vectors whose inner products are the log odds of an edge."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.contextual import PointSearch
from sbmcd.blockmodel.points import means, unit_rows
from sbmcd.config.fit import Settings
from sbmcd.core.membership import one_hot, renumber

_TINY = 1e-6


@dataclass(frozen=True)
class Prototypes:
    """A direction for each community. A node whose vector lies between two is in both."""

    directions: np.ndarray

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        links: sparse.csr_array,
        settings: Settings,
        rng: np.random.Generator,
    ) -> Self:
        """The mean directions of the vectors' clusters. A length tells more of degree than kind."""
        directions = unit_rows(vectors)
        points = directions - directions.mean(axis=0)
        search = PointSearch(points / max(float(points.std()) * points.shape[1] ** 0.5, 1e-6), rng)
        labels = search.infer()
        if settings.overlap:
            labels = _without_intersections(labels, links)
        found = labels.max() + 1
        if (wanted := settings.k or min(settings.max_k or found, found)) != found:
            labels = search.exactly(wanted)
        return cls(unit_rows(means(directions, labels)[0]))

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        """The log of a node's share in each community, relative to that in its nearest.

        Along the line from the nearest prototype to another, it rises from 0 to 1 at the middle.
        """
        cosines = unit_rows(vectors) @ self.directions.T
        behind = cosines.max(axis=1, keepdims=True) - cosines
        apart = np.maximum(1 - self.directions @ self.directions.T, _TINY)[cosines.argmax(axis=1)]
        return np.log(np.maximum(1 - behind / apart, _TINY))


def effective_dimensions(codes: np.ndarray) -> int:
    """How many columns vary between nodes by more than a tenth of their prior's deviation."""
    return int(np.count_nonzero(codes.std(axis=0) > 0.1))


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
