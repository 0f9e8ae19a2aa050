"""The degree-corrected block model's chance of an edge, and the pairs where it is highest."""

import heapq
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
from scipy import sparse

_SPARE_CANDIDATES = 50_000
_CHUNK = 1 << 22
"""Stored values at a time."""


class BlockRates:
    """The rate of (u, v) is the sum over communities r, s of sent[u, r] rates[r, s] received[v, s].

    `sent` shares out each community's outgoing arcs among its members, by membership times degree,
    and `received` its incoming ones. One is added to each degree, so that a node without edges
    can get some. A last community of all nodes, with one arc, keeps every rate above 0.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        directed: bool,
        memberships: sparse.csr_array,
        second: np.ndarray | None = None,
    ) -> None:
        """`memberships` is nodes x communities, with rows that sum to 1 or 0.

        A pair of negative weight adds to no rate, and is no candidate. If `second` marks the
        second side of a two-mode graph, only those nodes receive, and only the others send.
        """
        self.arcs, self.directed, self.ties = adjacency.sign().maximum(0), directed, adjacency
        counts = memberships.T @ self.arcs @ memberships
        self.counts = sparse.block_diag([counts, sparse.eye_array(1)], format="csr")
        padded = sparse.hstack([memberships, np.ones((memberships.shape[0], 1))], format="csr")
        spare = (1, 1) if second is None else (second, ~second)
        self.sent, self.received = (_shares(padded, self.arcs.sum(a) + spare[a]) for a in (1, 0))

    def scores(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Rates, which rise with the probability."""
        work = self.sent.sign() @ np.diff(self.counts.indptr)
        cuts = np.flatnonzero(np.diff(np.cumsum(work[sources]) // _CHUNK)) + 1
        rates = np.empty(len(sources))
        for first, last in pairwise([0, *cuts, len(sources)]):
            reach = self.sent[sources[first:last]] @ self.counts
            rates[first:last] = reach.multiply(self.received[targets[first:last]]).sum(axis=1)
        return rates

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return -np.expm1(-scores)

    def candidates(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distinct non-edges, among which the `count` of highest rate should be.

        They are those with the largest terms in their sums. Where each node has one community, a
        rate is all but one term.
        """
        nodes, arcs = self.arcs.shape[0], self.ties.tocoo()
        wanted, taken = 2 * count + _SPARE_CANDIDATES, arcs.row.astype(np.int64) * nodes + arcs.col
        found, terms = np.empty(0, np.int64), self._by_falling_term()
        while len(found) < wanted and (batch := list(islice(terms, wanted + len(found)))):
            pairs = np.array(batch, np.int64)
            sources, targets = (pairs if self.directed else np.sort(pairs)).T
            new = np.setdiff1d((sources * nodes + targets)[sources != targets], taken)
            found = np.union1d(found, new)
        return np.divmod(found, nodes)

    def _by_falling_term(self) -> Iterator[tuple[int, int]]:
        """Walks each block's table of ranked senders and receivers from its best corner."""
        senders, sent, sender_starts = _ranked(self.sent)
        receivers, received, receiver_starts = _ranked(self.received)
        blocks = self.counts.tocoo() if self.directed else sparse.triu(self.counts)
        rows, columns, counts = blocks.row.tolist(), blocks.col.tolist(), blocks.data.tolist()

        def cell(block: int, i: int, j: int) -> tuple[float, int, int, int]:
            return -counts[block] * sent[i] * received[j], block, i, j

        heap = [
            cell(block, sender_starts[r], receiver_starts[s])
            for block, (r, s) in enumerate(zip(rows, columns, strict=True))
        ]
        heapq.heapify(heap)
        while heap:
            _, block, i, j = heapq.heappop(heap)
            yield senders[i], receivers[j]
            r, s = rows[block], columns[block]
            if j + 1 < receiver_starts[s + 1]:
                heapq.heappush(heap, cell(block, i, j + 1))
            if j == receiver_starts[s] and i + 1 < sender_starts[r + 1]:
                heapq.heappush(heap, cell(block, i + 1, j))


def _shares(memberships: sparse.csr_array, degrees: np.ndarray) -> sparse.csr_array:
    weighted = sparse.diags_array(degrees) @ memberships
    return (weighted @ sparse.diags_array(1 / np.maximum(weighted.sum(axis=0), 1e-300))).tocsr()


def _ranked(shares: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each community's nodes by falling share, those shares, and where each community starts."""
    cells = shares.tocoo()
    order = np.lexsort((-cells.data, cells.col))
    starts = np.searchsorted(cells.col[order], np.arange(shares.shape[1] + 1))
    return cells.row[order], cells.data[order], starts
