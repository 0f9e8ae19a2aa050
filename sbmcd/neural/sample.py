"""A small graph with a large one's block model, for the network to train on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import nearest
from sbmcd.core.graph import Matrix
from sbmcd.core.membership import entry_rows
from sbmcd.model.columns import WIDTH

_SIZE = 500_000
_NODES_PER_GROUP = 50


@dataclass(frozen=True)
class TrainingSample:
    """A sample of the nodes, each of which stands in for those of its group that are most like it.

    A sampled node keeps all its arcs, which lead to the stand-ins of their targets. So degrees and
    the mixing between groups are those of the whole graph, which no induced subgraph would keep.
    """

    nodes: np.ndarray
    """Sorted."""
    stand_ins: np.ndarray
    """For each node that is linked to one of `nodes`, a place among them."""

    @classmethod
    def of(
        cls,
        links: sparse.csr_array,
        groups: np.ndarray,
        points: Matrix,
        rng: np.random.Generator,
    ) -> Self:
        """`links` has no direction, and nodes are alike if their `points` are near."""
        count = np.count_nonzero(np.bincount(groups + 1))
        run = min(_work(links, points.shape[1]) / _SIZE, len(groups) / (_NODES_PER_GROUP * count))
        nodes = _one_of_each_run(groups, np.diff(links.indptr), max(round(run), 1), rng)
        targets, stand_ins = np.unique(links[nodes].indices), np.zeros(len(groups), np.int32)
        own, theirs = groups[nodes], groups[targets]
        for group in np.unique(theirs):
            offered, wanted = np.flatnonzero(own == group), targets[theirs == group]
            stand_ins[wanted] = offered[nearest(points[wanted], points[nodes[offered]])]
        return cls(nodes, stand_ins)

    def arcs(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        """Directed, even if the whole graph is not, and without loops."""
        rows, n = adjacency[self.nodes], len(self.nodes)
        sources, targets = entry_rows(rows).astype(np.int32), self.stand_ins[rows.indices]
        kept = sources != targets
        return sparse.csr_array((rows.data[kept], (sources[kept], targets[kept])), (n, n))


def is_large(links: sparse.csr_array, columns: int) -> bool:
    return _work(links, columns) > 2 * _SIZE


def _work(links: sparse.csr_array, columns: int) -> int:
    """Of an epoch, in arcs of the usual width. A node's dense rows cost as much as 30."""
    return (links.nnz + 30 * links.shape[0]) * max(columns, WIDTH) // WIDTH


def _one_of_each_run(
    groups: np.ndarray, degrees: np.ndarray, run: int, rng: np.random.Generator
) -> np.ndarray:
    """Cuts each group into runs by falling degree, so that its one short run holds no hub."""
    sizes = np.bincount(groups + 1)
    order = np.argsort((groups + 1) * len(groups) - degrees, kind="stable")
    ranks = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    firsts = np.flatnonzero(ranks % run == 0)
    return np.sort(order[firsts + rng.integers(np.diff(firsts, append=len(groups)))])
