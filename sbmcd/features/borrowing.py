"""Stands in for the features of nodes that have no row in the table."""

import numpy as np

from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.team import ALONE, Team


class Borrowing:
    """Gives each such node its neighbours' mean, ring by ring from the nodes that have a row.

    Left at the median, they would all join the community in the middle, whatever their edges.
    Unless the structure is assortative, neighbours are no guide, and the rows stay as they are.
    """

    def __init__(self, graph: Graph, structure: str) -> None:
        self.absent = np.zeros(graph.nodes, bool)
        if graph.features is not None and graph.features.absent is not None:
            self.absent = positions(graph.ids, graph.features.absent) >= 0
        assortative = structure == "assortative"
        self.unreached = self.absent & (assortative | ~graph.linked)
        """The absent nodes of which nothing else tells."""
        self._rings = []
        ring = np.flatnonzero(self.absent & assortative)
        while len(ring):
            arcs = graph.symmetric[ring]
            arcs.data = (~self.unreached[arcs.indices]).astype(np.float32)
            lenders = arcs.sum(axis=1)
            ring, arcs, lenders = ring[lenders > 0], arcs[lenders > 0], lenders[lenders > 0]
            self._rings.append((ring, arcs, lenders[:, None]))
            self.unreached[ring] = False
            ring = np.unique(arcs.indices[self.unreached[arcs.indices]])

    def apply(self, rows: np.ndarray, team: Team = ALONE) -> np.ndarray:
        """With a `team`, on this member's share of the rows."""
        filled, share = rows.copy() if self._rings else rows, team.share(len(self.absent))
        for ring, arcs, lenders in self._rings:
            means = team.sum(arcs[:, share] @ filled) / lenders
            own = (share.start <= ring) & (ring < share.stop)
            filled[ring[own] - share.start] = means[own]
        return filled

    def blanked(self, rows: np.ndarray) -> np.ndarray:
        """With 0 for the borrowed rows, which would agree with the graph by construction."""
        blank = rows.copy() if self._rings else rows
        for ring, *_ in self._rings:
            blank[ring] = 0
        return blank
