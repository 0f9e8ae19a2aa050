"""The nearest-neighbour graph of points."""

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import closeness, extended, k_means, means, several_nearest
from sbmcd.constants import NEIGHBOURS

_CELL = 1000
_SAMPLE = 50_000
_CELLS_SEARCHED = 8


def neighbour_graph(points: np.ndarray) -> sparse.csr_array:
    """Links each point with its ten nearest, without direction.

    Points are cut into cells of about a thousand, and searched for in the eight cells nearest to
    their own, so the graph is exact up to 8,000 points. It depends on no seed.
    """
    n = len(points)
    wanted = min(NEIGHBOURS, max(int(n**0.5), 1), n - 1)
    cells = _cells(points)
    centres = means(points, cells)[0]
    members = np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1])

    def search(cell: int) -> np.ndarray:
        """The ends of the arcs from this cell's points."""
        nearness = closeness(centres[[cell]], centres)[0]
        nearness[cell] = np.inf
        pool = np.concatenate([members[c] for c in np.argsort(-nearness)[:_CELLS_SEARCHED]])
        found = pool[several_nearest(points[members[cell]], points[pool], wanted + 1)]
        others = found != members[cell][:, None]
        others[others.all(axis=1), -1] = False  # Points that coincide may hide the point itself.
        return np.stack([np.repeat(members[cell], found.shape[1] - 1), found[others]])

    ends = tuple(np.hstack([search(cell) for cell in range(len(centres))]))
    arcs = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(n, n))
    return arcs.maximum(arcs.T).tocsr()


def _cells(points: np.ndarray) -> np.ndarray:
    """k-means cannot part points that coincide, so a cell that it leaves too large is cut up."""
    n = len(points)
    rng, sample = np.random.default_rng(0), points[:: 1 + n // _SAMPLE]
    seeds = k_means(sample, min(1 + (n - 1) // _CELL, len(sample)), rng, steps=5)
    cells = extended(seeds, sample, points)
    for cell in np.flatnonzero(np.bincount(cells) > _CELLS_SEARCHED * _CELL):
        surplus = np.flatnonzero(cells == cell)[_CELL:]
        cells[surplus] = cells.max() + 1 + np.arange(len(surplus)) // _CELL
    return cells
