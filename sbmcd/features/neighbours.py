"""The nearest-neighbour graph, for features that come without edges."""

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.points import closeness, k_means, means

_NEIGHBOURS = 10
_CELL = 1000
_CELLS_SEARCHED = 8
_QUERIES_AT_ONCE = 256


def neighbour_graph(points: np.ndarray) -> sparse.csr_array:
    """Links each point with its ten nearest, without direction.

    Points are cut into cells of about a thousand, and searched for in the eight cells nearest to
    their own, so the graph is exact up to 8,000 points. It depends on no seed.
    """
    n = len(points)
    wanted = min(_NEIGHBOURS, max(int(n**0.5), 1), n - 1)
    cells = k_means(points, 1 + (n - 1) // _CELL, np.random.default_rng(0), steps=5)
    centres = means(points, cells)[0]
    members = np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1])
    sources, targets = [], []
    for cell, nearness in enumerate(closeness(centres, centres)):
        nearness[cell] = np.inf
        pool = np.concatenate([members[c] for c in np.argsort(-nearness)[:_CELLS_SEARCHED]])
        count, candidates = min(wanted, len(pool) - 1), points[pool]
        for start in range(0, len(members[cell]), _QUERIES_AT_ONCE):
            queries = members[cell][start : start + _QUERIES_AT_ONCE]
            distances = -closeness(points[queries], candidates)
            np.fill_diagonal(distances[:, start:], np.inf)
            targets.append(pool[np.argpartition(distances, count, axis=1)[:, :count]].ravel())
            sources.append(np.repeat(queries, count))
    ends = np.concatenate(sources), np.concatenate(targets)
    arcs = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(n, n))
    return arcs.maximum(arcs.T).tocsr()
