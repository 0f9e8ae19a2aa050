"""Smooths the features over the graph, in the directions in which linked nodes agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import unit_rows
from sbmcd.cluster.spectral import principal_axes
from sbmcd.compute.products import product, scaled, single
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.constants import SMOOTHING_DEPTH, VIEW_WIDTH
from sbmcd.preprocess.components import projected
from sbmcd.preprocess.sampling import sample_of

_STEPS = 8
"""Of the PageRank. Saved models rely on it."""


@dataclass(frozen=True)
class Smoothing:
    """Components -> stretched -> personalised PageRank over the graph -> principal axes."""

    stretch: np.ndarray
    depths: np.ndarray
    """For each direction, the share that comes from the neighbours; negative where they differ."""
    directional: np.ndarray
    """Whether rows get length 1: around the PageRank, and on the principal axes."""
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(
        cls, components: np.ndarray, links: sparse.csr_array, directional: bool, general: bool
    ) -> tuple[Self, np.ndarray]:
        """Also gives what `apply` would. Under `general`, neighbours may also be opposites."""
        scale = np.maximum(links.sum(axis=1), 1e-9) ** -0.5
        stepped = product(scaled(sample_of(links), sample_of(scale), scale), components)
        moments = sample_of(components).T @ stepped / len(stepped)
        correlations, directions = np.linalg.eigh((moments + moments.T) / 2)
        strengths = np.abs(correlations) if general else np.maximum(correlations, 0)
        stretch = directions * np.sqrt(strengths / max(strengths.max(), 1e-9) + 1e-6)
        depths = SMOOTHING_DEPTH * np.sign(correlations * strengths)
        smoothed = _smoothed(components, stretch, depths, directional, links)
        mean = (sample := sample_of(smoothed)).mean(axis=0)
        axes, spread = principal_axes(sample - mean, VIEW_WIDTH)
        axes /= np.linalg.norm(spread)
        fitted = cls(stretch, depths, np.array([directional] * 2), mean, axes)
        return fitted, fitted._project(smoothed)

    def apply(self, components: np.ndarray, links: sparse.csr_array) -> np.ndarray:
        """Points with a mean squared length of about 1."""
        return self._project(
            _smoothed(components, self.stretch, self.depths, self.directional[0], links)
        )

    def _project(self, smoothed: np.ndarray) -> np.ndarray:
        return _in_rows(smoothed, self.axes, self.mean @ self.axes, self.directional[1])


def _in_rows(
    rows: np.ndarray, axes: np.ndarray, origin: np.ndarray | float, directional: bool
) -> np.ndarray:
    shape = len(rows), axes.shape[1]
    return by_rows(lambda at: projected(rows[at], axes, origin, directional), *shape)


def _smoothed(
    components: np.ndarray,
    stretch: np.ndarray,
    depths: np.ndarray,
    directional: bool,
    links: sparse.csr_array,
) -> np.ndarray:
    """A node hears itself as loudly as a neighbour of mean weight."""
    own = smoothed = _in_rows(components, stretch, 0.0, directional)
    loop = float(links.sum() / links.nnz) if links.nnz else 1.0
    shares = (1 / (links.sum(axis=1) + loop)).astype(np.float32)[:, None]
    links = single(links)
    for _ in range(_STEPS):
        before, smoothed = smoothed, product(links, smoothed)

        def mix(at: slice, before: np.ndarray = before, aggregated: np.ndarray = smoothed) -> None:
            mean = (aggregated[at] + loop * before[at]) * shares[at]
            aggregated[at] = depths * mean + (1 - np.abs(depths)) * own[at]

        in_chunks(mix, *own.shape)
    return by_rows(lambda at: unit_rows(smoothed[at]), *own.shape) if directional else smoothed
