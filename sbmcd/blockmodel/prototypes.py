"""Reads communities from vectors whose inner products are the log odds of an edge."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.contextual import PointSearch
from sbmcd.blockmodel.points import means, unit_rows
from sbmcd.config.fit import Settings
from sbmcd.core.membership import one_hot, renumber

_SOFTNESS = 0.03
_TIED = 1 / 3
"""Two groups are tied if the pairs between them link this often, relative to those inside."""


@dataclass(frozen=True)
class Prototypes:
    """A direction for each community. A node belongs to one as far as its vector points along."""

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
        """Their softmax is in proportion to the cosines' positive parts, smoothed at 0."""
        return np.log(np.logaddexp(0, unit_rows(vectors) @ self.directions.T / _SOFTNESS))


def effective_dimensions(codes: np.ndarray) -> int:
    """How many columns vary between nodes by more than a tenth of their prior's deviation."""
    return int(np.count_nonzero(codes.std(axis=0) > 0.1))


def _without_intersections(labels: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    """Gives -1 to each cluster that is tied to two others which are not tied to each other."""
    members, sizes = one_hot(labels), np.bincount(labels)
    density = (members.T @ links @ members).toarray() / np.outer(sizes, sizes)
    tied = density > _TIED * np.minimum.outer(density.diagonal(), density.diagonal())
    np.fill_diagonal(tied, True)
    between = np.array([not tied[np.ix_(row, row)].all() for row in tied])
    return labels if between.all() else renumber(np.where(between[labels], -1, labels))
