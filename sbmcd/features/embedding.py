"""Turns scaled features into points to cluster, using the graph as far as it agrees with them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.points import leading_axes, principal_axes, unit_rows
from sbmcd.compute.products import product, scaled, single
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.core.graph import Matrix
from sbmcd.core.team import ALONE, Team

_DESCRIPTORS = 128
POINT_AXES = 32
DIRECTIONAL_FROM = 12
"""In this many dimensions a row's direction is what counts; in fewer, its length counts too."""
_SMOOTHING_STEPS = 8
_DEEPEST = 0.85
_SAMPLE = 40_000


@dataclass(frozen=True)
class Descriptors:
    """The features' leading principal components, with mean 0 and unit covariance."""

    axes: np.ndarray
    origin: np.ndarray
    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(
        cls,
        inputs: Matrix,
        rng: np.random.Generator,
        fill: Callable[[np.ndarray], np.ndarray] = np.asarray,
        team: Team = ALONE,
    ) -> Self:
        """The mean and the covariance hold once `fill` has replaced rows by means of others.

        With a `team`, `inputs` is this member's share of the rows.
        """
        sample = _sample(inputs, team)
        mean = np.asarray(sample.mean(axis=0), np.float32)
        most = min(_DESCRIPTORS, max(sample.shape[0] // 8, 4))
        axes = team.led(lambda: leading_axes(sample, mean, most, rng), rng)
        reduced = _sample(fill(team.stacked(_reduced(inputs, axes, mean @ axes))))
        centre = reduced.mean(axis=0)
        if not axes.size:
            return cls(axes, mean @ axes, centre, np.empty((0, 0), np.float32))
        turn, spreads = team.led(lambda: principal_axes(reduced - centre, axes.shape[1]))
        return cls(axes, mean @ axes, centre, turn / spreads)

    def apply(self, inputs: Matrix) -> np.ndarray:
        reduced = _reduced(inputs, self.axes, self.origin)
        shape = len(reduced), self.whitening.shape[1]
        return by_rows(lambda rows: (reduced[rows] - self.mean) @ self.whitening, *shape)

    @property
    def spreads(self) -> np.ndarray:
        """Each descriptor's deviation before the whitening."""
        return 1 / np.linalg.norm(self.whitening, axis=0)


@dataclass(frozen=True)
class Agreement:
    """The directions in which linked nodes' descriptors correlate, and how strongly."""

    directions: np.ndarray
    correlations: np.ndarray
    strengths: np.ndarray
    """The correlations that count: the positive ones, or their sizes for general blocks."""
    chance: float
    """A bound on the correlations between features and a graph that is unrelated to them."""
    depth: float
    """The share of a node's smoothed features that should come from its neighbours."""

    @classmethod
    def measure(cls, descriptors: np.ndarray, links: sparse.csr_array, general: bool) -> Self:
        d = descriptors.shape[1]
        scale = np.maximum(links.sum(axis=1), 1e-9) ** -0.5
        walk = scaled(_sample(links), _sample(scale), scale)
        linked = max(np.count_nonzero(np.diff(walk.indptr)), 1)
        stepped = product(walk, descriptors)
        moments = _sample(descriptors).T @ stepped / linked
        correlations, directions = np.linalg.eigh((moments + moments.T) / 2)
        strengths = np.abs(correlations) if general else np.maximum(correlations, 0)
        # The edge of Wigner's semicircle, plus three deviations.
        chance = (2 * d**0.5 + 3) * float(np.linalg.norm(walk.data)) / linked

        # If a share s of a direction is signal that decays by r per step, nodes one and two steps
        # apart correlate by s r and s r^2. A Wiener filter then weighs a node's own noise, 1 - s,
        # against the signal that its neighbours leave unexplained.
        returns = np.bincount(walk.indices, walk.data**2, len(descriptors))
        met = np.flatnonzero(returns)
        own = in_chunks(
            lambda at: returns[met[at]] @ (descriptors[met[at]] @ directions) ** 2, len(met), d
        )
        twice = ((stepped @ directions) ** 2).sum(axis=0) - sum(own)
        weights = np.maximum(strengths - chance, 0)
        if not weights.any():
            return cls(directions, correlations, strengths, chance, 0.0)
        one = np.average(strengths, weights=weights)
        two = np.average(twice, weights=weights) / max(linked - returns.sum(), 1e-9)
        decay = float(np.clip(two / one, one, 0.999))
        signal = one / decay
        unexplained = signal * (1 - decay**2) / (1 + (walk.nnz / linked - 1) * decay**2)
        depth = (1 - signal) / (1 - signal + unexplained)
        return cls(
            directions,
            correlations,
            strengths,
            chance,
            float(np.clip(depth, 0.5, _DEEPEST)),
        )

    @property
    def trust(self) -> float:
        """0 when the graph and the features are unrelated, 1 when they clearly agree."""
        return float(np.clip(2 * (self.strengths.max(initial=0) / self.chance - 1), 0, 1))

    @property
    def shared(self) -> np.ndarray:
        """The strengths that are well beyond chance."""
        return self.strengths[self.strengths > 1.5 * self.chance]


@dataclass(frozen=True)
class Smoothing:
    """Descriptors -> stretched -> personalised PageRank over the graph -> principal axes."""

    stretch: np.ndarray
    depths: np.ndarray
    """For each direction; negative where linked nodes differ."""
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(
        cls,
        descriptors: np.ndarray,
        spreads: np.ndarray,
        agreement: Agreement,
        trust: float,
        links: sparse.csr_array,
    ) -> tuple[Self, np.ndarray]:
        """Also gives the points. Trust stretches by agreement, its lack by the features' spread."""
        weights = (agreement.strengths + 1e-6) ** (trust / 2)
        stretch = spreads[:, None] ** (1 - trust) * agreement.directions * weights
        signs = np.where(agreement.correlations < 0, np.sign(-agreement.strengths), 1)
        depths = (trust * agreement.depth * signs).astype(np.float32)
        smoothed = _smoothed(descriptors, stretch.astype(np.float32), depths, links)
        mean = _sample(smoothed).mean(axis=0)
        axes, spread = principal_axes(_sample(smoothed) - mean, POINT_AXES)
        fitted = cls(stretch.astype(np.float32), depths, mean, axes / np.linalg.norm(spread))
        return fitted, fitted._project(smoothed)

    def apply(self, descriptors: np.ndarray, links: sparse.csr_array) -> np.ndarray:
        return self._project(_smoothed(descriptors, self.stretch, self.depths, links))

    def _project(self, smoothed: np.ndarray) -> np.ndarray:
        return _reduced(smoothed, self.axes, self.mean @ self.axes)


def _sample(rows: Matrix, team: Team = ALONE) -> Matrix:
    """All rows, or of many a fixed choice that no period in their order can bias."""
    if (count := sum(team.each(rows.shape[0]))) > _SAMPLE:
        picked = np.sort(np.random.default_rng(0).choice(count, _SAMPLE, replace=False))
        rows = team.chosen(rows, picked, count)
    return team.stacked(rows)


def _reduced(rows: Matrix, axes: np.ndarray, origin: np.ndarray | float) -> np.ndarray:
    """rows @ axes - origin; in many dimensions, only the directions."""

    def reduce(at: slice) -> np.ndarray:
        part = rows[at]
        return _directions((product(part, axes) if sparse.issparse(part) else part @ axes) - origin)

    return by_rows(reduce, rows.shape[0], axes.shape[1])


def _directions(points: np.ndarray) -> np.ndarray:
    return unit_rows(points) if points.shape[1] >= DIRECTIONAL_FROM else points


def _smoothed(
    descriptors: np.ndarray, stretch: np.ndarray, depths: np.ndarray, links: sparse.csr_array
) -> np.ndarray:
    """A node hears itself as loudly as a neighbour of mean weight."""
    own = smoothed = _reduced(descriptors, stretch, 0.0)
    loop = float(links.sum() / links.nnz) if links.nnz else 1.0
    shares = (1 / (links.sum(axis=1) + loop)).astype(np.float32)[:, None]
    links = single(links)
    for _ in range(_SMOOTHING_STEPS if depths.any() else 0):
        before, smoothed = smoothed, product(links, smoothed)

        def mix(at: slice, before: np.ndarray = before, heard: np.ndarray = smoothed) -> None:
            mean = (heard[at] + loop * before[at]) * shares[at]
            heard[at] = depths * mean + (1 - np.abs(depths)) * own[at]

        in_chunks(mix, *own.shape)
    return by_rows(lambda at: _directions(smoothed[at]), *own.shape)
