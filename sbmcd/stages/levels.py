"""Nested levels around the network's communities. The answer may be any of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import means, nearest
from sbmcd.constants import VIEW_WIDTH
from sbmcd.core.assignment import Assignment
from sbmcd.core.membership import by_size, entry_rows, one_hot
from sbmcd.model.columns import spread
from sbmcd.preprocess.preparation import Prepared
from sbmcd.search.levels import Nesting
from sbmcd.search.nesting import crossed, inside, majorities


@dataclass(frozen=True)
class Levels:
    """A cell is a set of nodes that no level parts, in one of the network's communities."""

    cells: np.ndarray
    """Of the nodes of the fit, or -1. They are numbered from the largest."""
    parents: np.ndarray
    """Each cell's community, as the labelling numbers them."""
    paths: np.ndarray
    """Cells x levels, the coarsest first."""
    answer: int
    """Its column there."""
    numbers: int
    """How many the answer has, with those that are not in use."""
    centres: np.ndarray
    """Of the cells' features."""

    @classmethod
    def fit(cls, prepared: Prepared, labels: np.ndarray, nesting: Nesting) -> Self:
        """Each level is numbered from its largest community."""
        placed, cells = labels >= 0, labels.copy()
        cells[placed] = by_size(crossed(labels[placed], nesting.levels[-1]))
        firsts = np.unique(cells[placed], return_index=True)[1]
        paths = np.column_stack([by_size(level)[firsts] for level in nesting.levels])
        centres = means(np.ascontiguousarray(prepared.components[:, :VIEW_WIDTH]), cells)[0]
        return cls(
            cells,
            labels[placed][firsts],
            paths,
            nesting.at,
            paths[:, nesting.at].max() + 1,
            centres,
        )

    def reordered(self, order: np.ndarray) -> Self:
        """With `order[i]` as the answer's community i."""
        paths, numbers = self.paths.copy(), np.flatnonzero(order >= 0)
        places = np.full(order.max() + 1, -1)
        places[order[numbers]] = numbers
        paths[:, self.answer] = places[paths[:, self.answer]]
        return replace(self, paths=paths, numbers=len(order))

    def apply(self, prepared: Prepared, found: Assignment, shown: bool) -> Assignment:
        """From the labelling's answer to this one's. It holds the levels if they are `shown`."""
        cells, owners = self._cells(prepared, found.labels), self.paths[:, self.answer]
        levels = np.vstack([self.paths, np.full(self.paths.shape[1], -1)])[cells] if shown else None
        if np.array_equal(owners, self.parents) and self.numbers == found.matrix.shape[1]:
            return replace(found, levels=levels)
        labels = np.append(owners, -1)[cells]
        soft = self._shared(prepared.links, found.softened(prepared.graph).matrix, cells)
        confidence = soft.multiply(one_hot(labels, soft.shape[1])).sum(axis=1)
        matrix = one_hot(labels, soft.shape[1], np.minimum(confidence, 1))
        columns = np.arange(soft.shape[1])
        return replace(found, matrix=matrix, beliefs=soft, columns=columns, levels=levels)

    def _cells(self, prepared: Prepared, labels: np.ndarray) -> np.ndarray:
        """A node that is new to its community takes its neighbours' cell there, or else the one
        nearest in features, which without any is the largest."""
        cells = np.append(self.cells, -1)[prepared.known]
        cells[np.append(self.parents, -1)[cells] != labels] = -1
        if (new := (cells < 0) & (labels >= 0)).any():
            cells = spread(inside(prepared.links, labels, new), cells)
        lost = np.flatnonzero((cells < 0) & (labels >= 0))
        for parent in np.unique(labels[lost]):
            nodes, own = lost[labels[lost] == parent], np.flatnonzero(self.parents == parent)
            points = prepared.components[nodes, : self.centres.shape[1]]
            cells[nodes] = own[nearest(points, self.centres[own])]
        return cells

    def _shared(
        self, links: sparse.csr_array, soft: sparse.csr_array, cells: np.ndarray
    ) -> sparse.csr_array:
        """Nodes x the answer's communities. The belief in one of the network's goes to its parts,
        by the squares of the node's links to them."""
        pieces = crossed(self.parents, self.paths[:, self.answer])
        parents, owners = (
            majorities(pieces, c) for c in (self.parents, self.paths[:, self.answer])
        )
        own = one_hot(np.append(pieces, -1)[cells], len(parents))
        largest = one_hot(majorities(self.parents, pieces), len(parents))
        near = (links @ own + own).power(2) + 1e-6 * soft.sign()[:, : largest.shape[0]] @ largest
        rows, columns = entry_rows(near), parents[near.indices]
        totals = (near @ one_hot(parents)).sorted_indices()
        near.data = near.data * soft[rows, columns] / totals[rows, columns]
        near.eliminate_zeros()
        return near @ one_hot(owners, self.numbers)
