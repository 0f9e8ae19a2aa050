"""The features' leading principal components."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import unit_rows
from sbmcd.cluster.spectral import leading_axes, principal_axes
from sbmcd.compute.products import product
from sbmcd.constants import COMPONENTS, NODES_PER_COMPONENT
from sbmcd.core.graph import Matrix


@dataclass(frozen=True)
class Components:
    """Scaled features -> principal components with mean 0 and unit covariance."""

    axes: np.ndarray
    origin: np.ndarray
    directional: bool
    """Whether only the direction of a row's projection counts, as with words."""
    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(cls, sample: Matrix, directional: bool, rng: np.random.Generator) -> Self | None:
        """None if no feature varies."""
        mean = np.asarray(sample.mean(axis=0), np.float32)
        if not (axes := leading_axes(sample, mean, most_components(sample.shape[0]), rng)).size:
            return None
        reduced = projected(sample, axes, mean @ axes, directional)
        centre = reduced.mean(axis=0)
        turn, spreads = principal_axes(reduced - centre, axes.shape[1])
        return cls(axes, mean @ axes, directional, centre, turn / spreads) if turn.size else None

    def apply(self, scaled: Matrix) -> np.ndarray:
        reduced = projected(scaled, self.axes, self.origin, self.directional)
        return (reduced - self.mean) @ self.whitening

    @property
    def spreads(self) -> np.ndarray:
        """Each component's deviation before the whitening."""
        return 1 / np.linalg.norm(self.whitening, axis=0)


def most_components(rows: int) -> int:
    """More would let any partition of so few rows look distinct."""
    return min(COMPONENTS, max(rows // NODES_PER_COMPONENT, 4))


def projected(
    rows: Matrix, axes: np.ndarray, origin: np.ndarray | float, directional: bool
) -> np.ndarray:
    """rows @ axes - origin, or only its directions."""
    points = (product(rows, axes) if sparse.issparse(rows) else rows @ axes) - origin
    return unit_rows(points) if directional else points
