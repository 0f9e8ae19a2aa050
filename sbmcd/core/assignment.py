"""A model's answer for one graph: the memberships, and the beliefs behind them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.membership import Membership, entry_rows, one_hot

NEGLIGIBLE = 1e-3
"""Smaller probabilities are not stored."""


@dataclass(frozen=True)
class Assignment(Membership):
    beliefs: Matrix
    """Nodes x the network's columns. Where communities are many, several share a column."""
    columns: np.ndarray
    """Each community's column, or -1 for one that has none, or a number that is not in use."""
    levels: np.ndarray | None = field(default=None, kw_only=True)
    """Nodes x nested levels, the coarsest first, if they were asked for. -1 is in no community."""
    groups: tuple[str, ...] | None = field(default=None, kw_only=True)
    """If some nodes were known, the name of each community's group, or an empty one."""

    def reordered(self, order: np.ndarray) -> Self:
        """With `order[i]` as community i. An entry of -1 leaves the number i unused."""
        padded = sparse.hstack([self.matrix, sparse.csr_array((len(self.ids), 1))], format="csr")
        matrix, columns = padded[:, order].sorted_indices(), np.append(self.columns, -1)[order]
        groups = None if self.groups is None else tuple(np.array([*self.groups, ""], object)[order])
        return replace(self, matrix=matrix, columns=columns, groups=groups)

    def softened(self, graph: Graph) -> Membership:
        """Every likely community of each node. A placed node's probabilities sum to 1."""
        owners = one_hot(self.columns, self.beliefs.shape[1]).T.tocsr()
        sole_owners = owners.multiply((np.diff(owners.indptr) == 1)[:, None])
        placed = np.diff(self.matrix.indptr) > 0
        likely = sparse.csr_array(self.beliefs * (self.beliefs >= NEGLIGIBLE) * placed[:, None])
        likely.eliminate_zeros()
        soft = (likely @ sole_owners).maximum(self._claims(graph, likely)).maximum(self.matrix)
        # A rule may have kept a node from its likeliest column. Its own community then ties.
        top = np.zeros(len(placed))
        np.maximum.at(top, entry_rows(soft), soft.data)
        soft = soft.maximum(one_hot(self.labels, soft.shape[1], top * (1 + 1e-6)))
        soft.data /= soft.sum(axis=1)[entry_rows(soft)]
        return Membership(self.ids, soft.sorted_indices())

    def _claims(self, graph: Graph, likely: sparse.csr_array) -> sparse.csr_array:
        """A column's belief goes to the node's own community, or else to the most linked one."""
        own = one_hot(self.labels, len(self.columns))
        near = graph.symmetric @ own + own * (1 + 2 * graph.symmetric.data.sum(dtype=float))
        rows, columns = entry_rows(near), self.columns[near.indices]
        best_first = np.argsort(-near.data, kind="stable")
        cells = (rows * likely.shape[1] + columns)[best_first]
        kept = best_first[np.unique(cells, return_index=True)[1]]
        values = likely[rows[kept], columns[kept]] if len(kept) else np.empty(0)
        return sparse.csr_array((values, (rows[kept], near.indices[kept])), own.shape)
