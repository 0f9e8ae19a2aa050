"""Puts raw feature columns on a common scale, in the way that suits their kind."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.compute.threads import by_rows
from sbmcd.core.graph import Matrix
from sbmcd.core.team import ALONE, Team

_FEWEST_WORDS = 32
_SAMPLE = 20_000


@dataclass(frozen=True)
class Scaling:
    """x -> gain * asinh((x - centre) / unit) for each column. A sparse matrix stays sparse.

    Many columns of counts or flags, such as words, are a bag: rare columns get more gain (inverse
    document frequency) and each row gets length 1. Any other columns are measurements, centred on
    their median and scaled by their median deviation. asinh tames heavy tails in both.
    """

    centres: np.ndarray
    units: np.ndarray
    gains: np.ndarray
    is_bag: bool

    @classmethod
    def fit(cls, matrix: Matrix, team: Team = ALONE) -> Self:
        """With a `team`, `matrix` is this member's share of the rows."""
        count = sum(team.each(matrix.shape[0]))
        sample = team.stacked(team.chosen(matrix, np.arange(0, count, 1 + count // _SAMPLE), count))
        return team.led(lambda: cls._fit_sample(sample))

    @classmethod
    def _fit_sample(cls, sample: Matrix) -> Self:
        (rows, width), columns = sample.shape, _nonzeros(sample)
        present = np.array([len(values) for values in columns])
        full = np.flatnonzero(present > 0.9 * rows)
        measured = sum(present[each] for each in full if np.ptp(columns[each]))
        if width >= _FEWEST_WORDS and sample.min() >= 0 and measured < 0.15 * present.sum():
            units = np.array([values.mean() if len(values) else 1.0 for values in columns])
            return cls(np.zeros(width), units, 1 + np.log((1 + rows) / (1 + present)), True)
        centres, units = np.array([_centre_and_unit(values, rows) for values in columns]).T
        scaled = cls(centres, units, np.ones(width), False).apply(sample)
        values = scaled.data if sparse.issparse(scaled) else scaled.ravel()
        spread = float(np.einsum("i,i", values, values, dtype=np.float64)) ** 0.5
        return cls(centres, units, np.full(width, rows**0.5 / max(spread, 1e-9)), False)

    def apply(self, matrix: Matrix) -> Matrix:
        """float32 rows whose mean squared length is about 1."""
        if not (sparse.issparse(matrix) or self.is_bag):
            return by_rows(lambda rows: self._dense(matrix[rows]), *matrix.shape)
        ones = sparse.csr_array(np.ones((matrix.shape[0], 1)))
        scaled = sparse.csr_array(matrix) - ones @ sparse.csr_array(self.centres[None])
        scaled.data = np.arcsinh(scaled.data / self.units[scaled.indices])
        scaled.data *= self.gains[scaled.indices]
        if self.is_bag:
            scaled.data /= np.repeat(sparse.linalg.norm(scaled, axis=1), np.diff(scaled.indptr))
        return scaled.astype(np.float32)

    def _dense(self, rows: np.ndarray) -> np.ndarray:
        deviations = np.clip((rows - self.centres) / self.units, -1e38, 1e38).astype(np.float32)
        return np.arcsinh(deviations) * self.gains.astype(np.float32)


def _nonzeros(matrix: Matrix) -> list[np.ndarray]:
    """Of each column, as float64."""
    if not sparse.issparse(matrix):
        return [column[column != 0].astype(np.float64) for column in matrix.T]
    by_column = sparse.csc_array(matrix, dtype=np.float64)
    by_column.eliminate_zeros()
    return np.split(by_column.data, by_column.indptr[1:-1])


def _centre_and_unit(nonzero: np.ndarray, rows: int) -> tuple[float, float]:
    values = nonzero if 2 * len(nonzero) < rows else np.pad(nonzero, (0, rows - len(nonzero)))
    centre = 0.0 if 2 * len(nonzero) < rows else float(np.quantile(values, 0.5, method="lower"))
    deviations = np.abs(values[values != centre] - centre)
    return centre, 2 * float(np.median(deviations)) if len(deviations) else 1.0
