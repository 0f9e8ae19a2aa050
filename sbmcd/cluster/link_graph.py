"""A graph as the planted-partition block model sees it.

With one rate inside communities and one between them, the degree-corrected likelihood is, up
to constants, the weight inside communities minus `resolution` times what the degrees alone
would put there (Newman 2016):

    sum over communities c of  inside(c) - resolution * out(c) * in(c) / total
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.quotient import quotient
from sbmcd.compute.products import csr_arrays


@dataclass(frozen=True)
class LinkGraph:
    """Links without direction, and each node's outgoing and incoming weight."""

    links: sparse.csr_array
    degrees: np.ndarray
    """Nodes x 2."""
    share: float
    """The links' weight over that of A + A'. An undirected A serves as it is, at a half."""

    @classmethod
    def of(cls, adjacency: sparse.csr_array, directed: bool) -> Self:
        sent = adjacency.sum(axis=1).astype(float)
        if not directed:
            return cls(adjacency, np.column_stack([sent, sent]), 0.5)
        links = (adjacency + adjacency.T).tocsr()
        return cls(links, np.column_stack([sent, adjacency.sum(axis=0)]), 1.0)

    @classmethod
    def of_each(cls, within: sparse.csr_array, groups: np.ndarray) -> Self:
        """Of the links inside groups. A price of 1/2 gives each group a null model of its own."""
        weights = within.sum(axis=1).astype(float)
        degrees = weights / np.sqrt(np.maximum(np.bincount(groups, weights), 1e-9))[groups]
        return cls(within, np.column_stack([degrees] * 2), 0.5)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return *csr_arrays(self.links), np.require(self.degrees, np.float64, "C")

    @cached_property
    def linked(self) -> np.ndarray:
        """Which nodes have a link."""
        return np.diff(self.links.indptr) > 0

    @cached_property
    def weight(self) -> float:
        """Of all links, each counted once."""
        return float(self.links.data.sum(dtype=float) / 2)

    def __len__(self) -> int:
        return len(self.degrees)

    def price(self, resolution: float) -> float:
        """What a unit of out(c) * in(c) costs, in the links' weight."""
        return self.share * resolution / self.degrees[:, 0].sum()

    def totals(self, groups: np.ndarray, k: int = 0) -> np.ndarray:
        return np.column_stack([np.bincount(groups, each, k) for each in self.degrees.T])

    def without_loops(self) -> Self:
        return self.merged(np.arange(len(self)))

    def merged(self, groups: np.ndarray) -> Self:
        """One node per group; links inside a group vanish, its degrees remain."""
        links = quotient(self.links, groups, loops=False, exact=False)
        return type(self)(links, self.totals(groups), self.share)
