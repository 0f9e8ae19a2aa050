"""The likelihood of words, counts, flags and categories, given the communities.

Each categorical column is a multinomial per community, and all other counts together are one more.
Each has a Dirichlet prior around the overall frequencies, whose strength is fitted. A missing cell
holds no count, so it says nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from sbmcd.compute.kernels import compiled
from sbmcd.compute.products import csr_arrays
from sbmcd.constants import PSEUDO_COUNTS
from sbmcd.core.membership import one_hot


@dataclass(frozen=True)
class Counts:
    """A multinomial's total is one more column, with its sign reversed.

    A node's log-likelihood is then the sum over its row of x ln |its community's sum + prior|.
    """

    arrays: tuple[np.ndarray, ...]
    """Nodes x columns in CSR form."""
    prior: np.ndarray
    """For each column: its overall frequency, times its multinomial's number of columns."""
    multinomials: np.ndarray
    """For each column, the one that it belongs to."""

    @classmethod
    def of(cls, counts: sparse.csr_array, multinomials: np.ndarray) -> Self:
        used = np.flatnonzero(counts.sum(axis=0))
        names, multinomials = np.unique(multinomials[used], return_inverse=True)
        counts = counts[:, used]
        whole = sparse.hstack([counts, -counts @ one_hot(multinomials)], "csr")
        widths, sums = np.bincount(multinomials), np.abs(whole.sum(axis=0, dtype=np.float64))
        multinomials = np.append(multinomials, np.arange(len(names)))
        prior = sums * (widths / sums[len(used) :])[multinomials]
        return cls(csr_arrays(whole), prior, multinomials)

    def sums(self, labels: np.ndarray) -> np.ndarray:
        """Columns x communities."""
        sums = np.zeros((len(self.prior), labels.max() + 1), np.float32)
        _add_rows(*self.arrays, labels.astype(np.int32, copy=False), sums)
        return sums

    def evidence(self, labels: np.ndarray) -> float:
        """The log Bayes factor against the overall frequencies; 0 for an unrelated multinomial."""
        sums = self.sums(labels).ravel()
        cells = np.flatnonzero(sums)
        columns, signed = cells // (labels.max() + 1), sums[cells].astype(np.float64)
        signs, counts, prior = np.sign(signed), np.abs(signed), self.prior[columns]
        owners = self.multinomials[columns]

        def total(strength: float) -> np.ndarray:
            rising = gammaln(counts + strength * prior) - gammaln(strength * self.prior)[columns]
            return np.bincount(owners, signs * rising)

        overall = np.bincount(owners, signed * np.log(prior))
        return float(np.maximum(np.max([*map(total, PSEUDO_COUNTS)], axis=0) - overall, 0).sum())


@compiled(nogil=True)
def _add_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    for node in range(len(labels)):
        if labels[node] >= 0:
            own = np.uint32(labels[node])
            for at in range(starts[node], starts[node + 1]):
                sums[columns[at], own] += values[at]
