"""The likelihood of measurements, given the communities.

They are Normal, with a mean per community and one covariance. Each missing cell is left out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sbmcd.cluster.kmeans import means
from sbmcd.compute.products import inner
from sbmcd.constants import VARIANCE_FLOOR

_IMPUTATION_ROUNDS = 10


@dataclass(frozen=True)
class Measurements:
    values: np.ndarray
    """Nodes x d: uncorrelated columns of mean 0, and 0 in a gap. If there are gaps, d further
    columns mark them with 1."""
    width: int

    @classmethod
    def of(cls, values: np.ndarray, gaps: np.ndarray | None = None) -> Self:
        """Whitens in the way that turns the columns least (ZCA), so that a gap keeps its place."""
        if gaps is None or not gaps.any():
            values = values - values.mean(axis=0, dtype=np.float64).astype(np.float32)
            return cls(values @ _covariance_to(values, -0.5), values.shape[1])
        values = _imputed(values, gaps)
        white = values @ _covariance_to(values, -0.5)
        return cls(np.hstack([_centred(white, gaps), gaps], dtype=np.float32), values.shape[1])

    def evidence(self, labels: np.ndarray) -> float:
        """The log Bayes factor against one mean, with a Normal prior on the means.

        In each discriminant direction, that prior's variance is the one between the communities.
        """
        centres, counts = self._centres(labels)
        return self._evidence(np.linalg.eigvalsh(self._between(centres, counts)), counts)

    def _evidence(self, shares: np.ndarray, counts: np.ndarray) -> float:
        """From the share of each direction's variance that lies between the communities."""
        shares = shares[::-1][: len(counts) - 1]
        shares, sizes = shares.clip(0, 1 - VARIANCE_FLOOR), counts.mean(axis=1)
        precisions = np.maximum(np.outer(sizes, shares / (1 - shares)), 1)
        price = np.log(precisions).sum() + (len(counts) - 1) * self.width
        return max(float(-sizes.sum() * np.log1p(-shares).sum() - price) / 2, 0)

    def log_odds(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each community's slopes on `values`, and its offset; 0 if they give no evidence."""
        centres, counts = self._centres(labels)
        shares, turn = np.linalg.eigh(self._between(centres, counts))
        white = centres @ self._whitening @ turn / np.maximum(1 - shares, VARIANCE_FLOOR)
        slopes = white @ turn.T @ self._whitening * (self._evidence(shares, counts) > 0)
        halves = slopes * centres / 2
        return np.hstack([slopes, halves])[:, : self.values.shape[1]], -halves.sum(axis=1)

    def _centres(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Communities x d: the mean of the observed cells, and their number."""
        averages, sizes = means(self.values, labels)
        observed = np.ones((len(sizes), self.width))
        if self.values.shape[1] > self.width:
            observed -= averages[:, self.width :]
        return averages[:, : self.width] / np.maximum(observed, 1e-6), observed * sizes[:, None]

    def _between(self, centres: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The covariance of the means, relative to that of the values."""
        weighted = centres * np.sqrt(counts / np.maximum(counts.sum(axis=0), 1)) @ self._whitening
        return weighted.T @ weighted

    @cached_property
    def _whitening(self) -> np.ndarray:
        """Undoes what the gaps took from each column's variance."""
        values, gaps = self.values[:, : self.width], self.values[:, self.width :]
        observed = len(values) - gaps.sum(axis=0) if gaps.size else len(values)
        variances = np.einsum("ij,ij->j", values, values, dtype=float) / np.maximum(observed, 1)
        return np.diag(np.maximum(variances, 1) ** -0.5)


def _covariance_to(centred: np.ndarray, power: float) -> np.ndarray:
    """A power of the covariance matrix. Flat directions get 0."""
    squares, axes = np.linalg.eigh(inner(centred, centred).astype(np.float64) / len(centred))
    kept = squares > max(1e-5 * squares[-1], 1e-12)
    return (axes[:, kept] * squares[kept] ** power @ axes[:, kept].T).astype(np.float32)


def _centred(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    sums = np.sum(values, axis=0, where=~gaps, dtype=np.float64)
    return np.where(gaps, 0, values - sums / np.maximum((~gaps).sum(axis=0), 1)).astype(np.float32)


def _imputed(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Centred, with each gap at what its row's other cells predict, lest it disturb their place."""
    values = _centred(values, gaps)
    for _ in range(_IMPUTATION_ROUNDS):
        precision = _covariance_to(values, -1)
        for column in np.flatnonzero(gaps.any(axis=0) & (precision.diagonal() > 0)):
            rows = np.flatnonzero(gaps[:, column])
            values[rows, column] -= values[rows] @ precision[column] / precision[column, column]
    return values
