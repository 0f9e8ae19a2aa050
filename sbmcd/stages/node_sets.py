"""Sets of the fit's nodes that a model remembers: cores, and known groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.core.membership import one_hot

_BELONGING = 0.6
"""A new node needs this share of a typical member's links inside. Saved models rely on it."""


@dataclass(frozen=True)
class NodeSets:
    starts: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, members: sparse.csr_array) -> Self:
        columns = members.tocsc()
        return cls(columns.indptr, columns.indices)

    def among(self, known: np.ndarray) -> sparse.csr_array:
        """Nodes x sets. `known` has each node's place in the fit."""
        shape = max(known.max(), self.members.max(initial=0)) + 1, len(self.starts) - 1
        fitted = sparse.csc_array((np.ones(len(self.members)), self.members, self.starts), shape)
        return one_hot(known, shape[0]) @ fitted.tocsr()

    def strengths(self, links: sparse.csr_array, known: np.ndarray) -> sparse.csr_array:
        """The same with strengths below 1, and with the new nodes that link to a set as its
        members do."""
        members = self.among(known)
        standing = links.sign() @ members
        typical = standing.multiply(members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
        standing.data /= np.maximum(_BELONGING * typical, 2)[standing.indices]
        joins = (standing >= 1).multiply((known < 0)[:, None])
        strengths = standing.multiply(members + joins).tocsr()
        strengths.eliminate_zeros()
        strengths.data /= 1 + strengths.data
        return strengths
