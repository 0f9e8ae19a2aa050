"""Tells counts from measurements, and puts each kind of column on a common scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.compute.threads import by_rows
from sbmcd.constants import COUNT_ZEROS
from sbmcd.core.graph import LazyRows, Matrix
from sbmcd.core.membership import entry_rows


@dataclass(frozen=True)
class Scaling:
    """x -> gain * asinh((x - centre) / unit) for each column. A sparse matrix stays sparse.

    Counts are the columns of flags, and those that are often 0 and never less, such as words.
    Rare ones get more gain (inverse document frequency), and together they get length 1 in each
    row. The other columns are measurements, centred on their median and scaled by their median
    deviation. asinh tames heavy tails in both. A measurement weighs about as much as one word.
    """

    centres: np.ndarray
    units: np.ndarray
    gains: np.ndarray
    is_count: np.ndarray

    @classmethod
    def fit(cls, sample: Matrix) -> Self:
        rows, columns = sample.shape[0], _nonzeros(sample)
        present = np.array([len(values) for values in columns])
        is_count = _are_counts(columns, rows)
        kinds = zip(columns, is_count, strict=True)
        centres, units = np.array([_centre_and_unit(*kind, rows) for kind in kinds]).T
        squares = 1e-18
        if not is_count.all():
            plain = cls(centres, units, 1.0 * ~is_count, np.zeros_like(is_count)).apply(sample)
            values = plain.data if sparse.issparse(plain) else plain.ravel()
            squares += float(np.einsum("i,i", values, values, dtype=np.float64))
        rarities = 1 + np.log((1 + rows) / (1 + present))
        measured = np.count_nonzero(~is_count) * rows
        share = measured / (measured + present[is_count].sum() + 1)
        gains = np.where(is_count, rarities, (share * rows / squares) ** 0.5)
        return cls(centres, units, gains, is_count)

    @property
    def mostly_counts(self) -> bool:
        """Then a row's length tells of the document and not of its subject."""
        return bool(self.is_count.mean() > 0.5)

    def apply(self, matrix: Matrix) -> Matrix:
        """float32 rows, with a mean squared length of 1 to 2."""
        if isinstance(matrix, LazyRows):
            return LazyRows(matrix.shape, lambda rows: self.apply(matrix[rows]))
        if not (sparse.issparse(matrix) or self.is_count.all()):
            return by_rows(lambda rows: self._dense(matrix[rows]), *matrix.shape)
        scaled = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        if self.centres.any():
            ones = sparse.csr_array(np.ones((matrix.shape[0], 1)))
            scaled -= ones @ sparse.csr_array(self.centres[None])
        scaled.eliminate_zeros()
        columns, rows = scaled.indices, entry_rows(scaled)
        scaled.data = np.arcsinh(scaled.data / self.units[columns]) * self.gains[columns]
        counted = self.is_count[columns]
        lengths = np.bincount(rows, scaled.data**2 * counted) ** 0.5
        scaled.data /= np.where(counted, lengths[rows], 1)
        return scaled.astype(np.float32)

    def _dense(self, rows: np.ndarray) -> np.ndarray:
        deviations = np.clip((rows - self.centres) / self.units, -1e38, 1e38).astype(np.float32)
        scaled = np.arcsinh(deviations) * self.gains.astype(np.float32)
        counts = scaled[:, self.is_count]
        scaled[:, self.is_count] /= np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1e-12)
        return scaled


def _nonzeros(matrix: Matrix) -> list[np.ndarray]:
    """Of each column, as float64."""
    if not sparse.issparse(matrix):
        return [column[column != 0].astype(np.float64) for column in matrix.T]
    by_column = sparse.csc_array(matrix, dtype=np.float64)
    by_column.eliminate_zeros()
    return np.split(by_column.data, by_column.indptr[1:-1])


def _are_counts(columns: list[np.ndarray], rows: int) -> np.ndarray:
    """A common word is seldom 0, but is told by its company: most of the columns are mostly 0."""
    least, most = np.array(
        [(each.min(), each.max()) if len(each) else (1, 1) for each in columns]
    ).T
    zeros = 1 - np.array([len(each) for each in columns]) / rows
    in_company = (np.median(zeros) >= COUNT_ZEROS) & (zeros >= COUNT_ZEROS / 10)
    return (least > 0) & ((least == most) | (zeros >= COUNT_ZEROS) | in_company)


def _centre_and_unit(nonzero: np.ndarray, is_count: bool, rows: int) -> tuple[float, float]:
    if is_count:
        return 0.0, float(np.median(nonzero)) if len(nonzero) else 1.0
    values = nonzero if 2 * len(nonzero) < rows else np.pad(nonzero, (0, rows - len(nonzero)))
    centre = 0.0 if 2 * len(nonzero) < rows else float(np.quantile(values, 0.5, method="lower"))
    deviations = np.abs(values[values != centre] - centre)
    return centre, 2 * float(np.median(deviations)) if len(deviations) else 1.0
