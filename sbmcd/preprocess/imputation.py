"""Stands in for the features of nodes that have none."""

import numpy as np
from scipy import sparse


class Imputation:
    """Gives each absent node its neighbours' mean, ring by ring from the nodes that have a row.

    Left at the median, they would all join the community in the middle, whatever their edges.
    Unless the structure is assortative, neighbours are no guide, and the rows stay as they are.
    """

    def __init__(self, links: sparse.csr_array, absent: np.ndarray, assortative: bool) -> None:
        self.unreached = absent & (assortative | (np.diff(links.indptr) == 0))
        """The absent nodes of which nothing else tells."""
        self._rings = []
        ring = np.flatnonzero(absent & assortative)
        while len(ring):
            arcs = links[ring]
            arcs.data = (~self.unreached[arcs.indices]).astype(np.float32)
            lenders = arcs.sum(axis=1)
            ring, arcs, lenders = ring[lenders > 0], arcs[lenders > 0], lenders[lenders > 0]
            self._rings.append((ring, arcs, lenders[:, None]))
            self.unreached[ring] = False
            ring = np.unique(arcs.indices[self.unreached[arcs.indices]])

    def __bool__(self) -> bool:
        return bool(self._rings)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        filled = rows.copy() if self else rows
        for ring, arcs, lenders in self._rings:
            filled[ring] = arcs @ filled / lenders
        return filled
