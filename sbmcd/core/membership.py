"""Which node belongs to which community."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse


def one_hot(
    labels: np.ndarray, k: int | None = None, values: np.ndarray | None = None
) -> sparse.csr_array:
    """Nodes x communities, with an empty row where the label is -1."""
    placed = labels >= 0
    data = np.ones(placed.sum()) if values is None else values[placed]
    starts = np.concatenate([[0], np.cumsum(placed)], dtype=np.int32)
    width = int(labels.max(initial=-1)) + 1 if k is None else k
    return sparse.csr_array(
        (data, labels[placed].astype(np.int32), starts), shape=(len(labels), width)
    )


def entry_rows(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def strongest(matrix: sparse.csr_array) -> np.ndarray:
    """The column of each row's largest stored value: the lowest in a tie, -1 for an empty row."""
    counts = np.diff(matrix.indptr)
    starts, labels = matrix.indptr[:-1][counts > 0], np.full(len(counts), -1)
    top = np.repeat(np.maximum.reduceat(matrix.data, starts), counts[counts > 0])
    columns = np.where(matrix.data == top, matrix.indices, matrix.shape[1])
    labels[counts > 0] = np.minimum.reduceat(columns, starts)
    return labels


def largest_entries(matrix: sparse.csr_array, most: int) -> tuple[np.ndarray, list[int]]:
    """Where each row's largest few values are stored, row by row, and how many each row has.

    In a tie the lowest column comes first.
    """
    rows = entry_rows(matrix)
    ranked = np.lexsort((matrix.indices, -matrix.data, rows))
    top = np.arange(matrix.nnz) - matrix.indptr[rows] < most
    return ranked[top], np.minimum(np.diff(matrix.indptr), most).tolist()


def renumber(labels: np.ndarray) -> np.ndarray:
    """The same communities in the same order, numbered from 0 without gaps; -1 stays."""
    used = np.bincount(labels + 1, minlength=1)[1:] > 0
    return np.append(np.cumsum(used) - 1, -1)[labels]


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same communities, numbered from the largest; -1 stays."""
    ranks = np.argsort(np.argsort(-np.bincount(labels + 1)[1:], kind="stable"))
    return np.append(ranks, -1)[labels]


@dataclass(frozen=True)
class Membership:
    """A partition or a cover of named nodes."""

    ids: pa.Array
    matrix: sparse.csr_array
    """Nodes x communities. An entry is a membership and holds its confidence, in (0, 1].
    A node that nothing places has an empty row."""
    sides: tuple[str, ...] = field(default=(), kw_only=True)
    """The names of two sides, if the ids are marked; else any one name that a file gives them."""

    @classmethod
    def from_labels(
        cls, ids: pa.Array, labels: np.ndarray, confidence: np.ndarray | None = None
    ) -> Self:
        return cls(ids, one_hot(labels, values=confidence))

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])

    @property
    def k(self) -> int:
        """The number of communities that have a member."""
        return int(np.count_nonzero(self.sizes))

    @property
    def overlapping(self) -> bool:
        return bool((np.diff(self.matrix.indptr) > 1).any())

    @property
    def labels(self) -> np.ndarray:
        """Each node's strongest community, or -1."""
        return strongest(self.matrix)
