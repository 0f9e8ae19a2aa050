"""The start from the edges alone: communities that are denser inside, and how many there are."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sbmcd.blockmodel.chance import beats_chance
from sbmcd.blockmodel.coarsening import is_large, pieces
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.ladder import Candidate, Ladder
from sbmcd.blockmodel.leiden import Network
from sbmcd.blockmodel.polish import move_nodes
from sbmcd.core.membership import renumber, strongest
from sbmcd.core.observer import SILENT, Observer

_HIGHEST_PRICE = 0.8
_MOST_SWEEPS = 10


def quick_evidence(adjacency: sparse.csr_array, directed: bool, rng: np.random.Generator) -> float:
    """The evidence for the communities that one search finds."""
    return EdgeSearch(adjacency, directed, rng).ladder.polished(0).counts.evidence


class EdgeSearch:
    """Searches the nodes that have an edge; the others get -1. A large graph is coarsened first.

    `all_detail` asks for the partition with the most evidence, however unstable.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        directed: bool,
        rng: np.random.Generator,
        all_detail: bool = False,
        observer: Observer = SILENT,
    ) -> None:
        self.observer = observer
        self.linked = np.diff(adjacency.indptr) > 0
        if directed:
            self.linked[adjacency.indices] = True
        self.adjacency = adjacency if self.linked.all() else _among(adjacency, self.linked)
        self.nodes = Counts.of(self.adjacency, directed)
        self.network, self.rng = Network.of(self.adjacency, directed), rng
        self._price = 0.0 if all_detail else _HIGHEST_PRICE
        self.beat_rewirings = False
        """Whether `infer` found too little evidence, but more modularity than rewirings have."""

    @cached_property
    def ladder(self) -> Ladder:
        units = pieces(self.network, self.rng, self.observer) if is_large(self.adjacency) else None
        return Ladder(self.nodes, self.network, self.rng, self._price, units)

    @property
    def fewest(self) -> int:
        """The number of communities when there is no structure to find."""
        return len(self.ladder.components.counts)

    @property
    def is_clear(self) -> bool:
        return self.ladder.is_clear

    def infer(self) -> np.ndarray:
        return self.everyone(self._inferred)

    def exactly(self, k: int, across_components: bool = True) -> np.ndarray:
        if self.ladder.pieces is not None and k > len(self.ladder.units) // 2:
            self.ladder = Ladder(self.nodes, self.network, self.rng, self._price)
        found = self.ladder.exactly(k, across_components)
        labels = self._settled(found)
        return self.everyone(
            labels if labels.max() == k - 1 else self.ladder.of_nodes(found.labels)
        )

    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray:
        """Small communities join the one that they link to most; small components get -1."""
        labels = labels[self.linked]
        while (too_small := np.bincount(labels) < min_size).any():
            links = self.network.merged(labels).links
            partners = strongest(links)
            small = np.flatnonzero(too_small & (partners >= 0))
            if not len(small):
                break
            joins = sparse.coo_array((np.ones(len(small)), (small, partners[small])), links.shape)
            labels = connected_components(joins, directed=False)[1][labels]
        return self.everyone(renumber(np.where(too_small[labels], -1, labels)))

    def everyone(self, labels: np.ndarray) -> np.ndarray:
        full = np.full(len(self.linked), -1)
        full[self.linked] = labels
        return full

    @cached_property
    def _inferred(self) -> np.ndarray:
        """Small or very sparse graphs have too few edges to pay for naming real communities.

        Theirs are still taken if they beat chance.
        """
        ladder = self.ladder
        if ladder.best is not None:
            return self._settled(ladder.best)
        components = ladder.of_nodes(ladder.components.labels)
        self.beat_rewirings = len(ladder.found(0).counts) > self.fewest and beats_chance(
            self.adjacency, self.nodes.directed, components, self.rng
        )
        return self._settled(ladder.faint()) if self.beat_rewirings else components

    def _settled(self, found: Candidate) -> np.ndarray:
        """The nodes' labels. Nodes that went along with their pieces then move on their own."""
        labels, counts = self.ladder.of_nodes(found.labels), found.counts
        for _ in range(0 if self.ladder.pieces is None else _MOST_SWEEPS):
            before, labels = counts, move_nodes(self.network, labels, counts)
            counts = self.nodes.merged(labels)
            if counts.modularity - before.modularity < 0.005 * before.modularity:
                break
        return labels


def _among(adjacency: sparse.csr_array, linked: np.ndarray) -> sparse.csr_array:
    """Without the nodes that have no arc."""
    places = np.cumsum(linked, dtype=adjacency.indices.dtype) - 1
    starts = adjacency.indptr[np.append(linked, True)]
    arcs = adjacency.data, places[adjacency.indices], starts
    return sparse.csr_array(arcs, (len(starts) - 1,) * 2)
