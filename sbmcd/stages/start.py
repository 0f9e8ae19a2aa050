"""The search's partition, kept in a form that also places the nodes of another graph."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.kmeans import means
from sbmcd.cluster.quotient import quotient, tallying
from sbmcd.compute.products import inner
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.constants import LOYALTY, NEIGHBOUR_WEIGHT
from sbmcd.core.graph import LazyRows, Matrix
from sbmcd.core.membership import one_hot, renumber
from sbmcd.model.columns import WIDTH, fold, spread
from sbmcd.model.mean_field import log_rates
from sbmcd.model.observing import observe
from sbmcd.model.opposition import Opposition
from sbmcd.preprocess.preparation import Prepared
from sbmcd.preprocess.sampling import sample_of
from sbmcd.preprocess.smoothing import Smoothing
from sbmcd.search.partition import Partition

_SURE = 100.0
_ROUNDNESS = 0.3
_MOST_CELLS = 3_000_000
"""Nodes x communities, up to which features or general blocks get a column for each community."""

type _Term = Callable[[np.ndarray], np.ndarray]
"""From some nodes to a part of their logits."""


@dataclass(frozen=True)
class StartLogits:
    """What a start says of one graph. Its logits are computed a few rows at a time."""

    labels: np.ndarray
    """-1 marks a node that nothing places."""
    around: LazyRows
    """Nodes x columns: from the neighbours' labels and the smoothed features."""
    columns: np.ndarray
    """That of each node's own label, or -1 for a node that has it only from its neighbours."""
    loyalty: float
    held: np.ndarray
    """The nodes whose group the user gave, in order."""

    @property
    def own(self) -> LazyRows:
        """Nodes x columns: for the node's own label. Training hides a part of them."""
        return LazyRows(self.around.shape, lambda rows: self.loyalty * self._marks(rows))

    def whole(self) -> np.ndarray:
        return by_rows(lambda rows: self.around[rows] + self.own[rows], *self.around.shape)

    def holding(self, logits: np.ndarray) -> np.ndarray:
        """These logits, changed in place to be sure of the held nodes."""
        logits[self.held] = _SURE * self._marks(self.held)
        return logits

    def _marks(self, rows: slice | np.ndarray) -> np.ndarray:
        return (self.columns[rows, None] == np.arange(self.around.shape[1])).astype(np.float32)


@dataclass(frozen=True)
class Discriminant:
    """Log odds under Gaussians of the smoothed features that share a covariance."""

    smoothing: Smoothing
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, smoothing: Smoothing, points: np.ndarray, labels: np.ndarray) -> Self:
        """The covariance is shrunk towards a round one, and many dimensions count as a few."""
        centres, d = means(points, labels)[0], points.shape[1]
        residuals = (points - centres[labels]) * (labels >= 0)[:, None]
        within = inner(residuals, residuals) / len(points)
        variance = np.trace(within)
        slopes = np.linalg.solve(within + (_ROUNDNESS * variance / d + 1e-9) * np.eye(d), centres.T)
        sharpness = min(d, 6) / max(variance, 0.05)
        slopes *= sharpness * (centres**2).sum() / max((centres.T * slopes).sum(), 1e-12)
        slopes = slopes.astype(np.float32, order="C")
        return cls(smoothing, slopes, -0.5 * (centres.T * slopes).sum(axis=0))

    def log_odds(self, points: np.ndarray) -> np.ndarray:
        return points @ self.slopes + self.offsets

    def labels(self, points: np.ndarray) -> np.ndarray:
        def likeliest(rows: slice) -> np.ndarray:
            return self.log_odds(points[rows]).argmax(axis=1)

        return np.concatenate(in_chunks(likeliest, len(points), len(self.offsets)))


@dataclass(frozen=True)
class Start:
    labels: np.ndarray
    """Of the nodes of the fit."""
    columns: np.ndarray
    """Each community's column of the network's output. Many communities share a few."""
    local: bool
    """Whether a node can only end in a community where it or a neighbour started."""
    loyalty: float
    """The log odds that a node of the fit has for its own label."""
    log_rates: np.ndarray
    """From the neighbours' columns to log odds."""
    discriminant: Discriminant | None = None
    discriminant_weight: float = 0.0
    """Of its odds, for new nodes."""
    checksum: int | None = None
    """Of the graph of the fit."""
    aversion: float | None = None
    """The log odds that a negative tie takes from its other end's community, if the fit had any."""
    held: np.ndarray | None = None
    """The nodes of the fit whose group the user gave."""

    @classmethod
    def fit(cls, prepared: Prepared, partition: Partition, assortative: bool) -> Self:
        labels, feature_share = partition.labels, partition.feature_share
        discriminant = Discriminant.fit(*partition.smoothed, labels) if partition.smoothed else None
        k, by_neighbours = labels.max() + 1, assortative and discriminant is None
        folded = k > WIDTH and (by_neighbours or k * len(labels) > _MOST_CELLS)
        columns = fold(prepared.links, labels) if folded else np.arange(k)
        arcs = quotient(prepared.adjacency, np.append(columns, -1)[labels]).toarray()
        rates = NEIGHBOUR_WEIGHT * (1 - feature_share) * log_rates(arcs, prepared.graph.directed)
        weight = 0.0 if folded else feature_share
        rates = rates.astype(np.float32, order="C")
        by_features = (discriminant, weight, _checksum(prepared)) if discriminant else ()
        start = cls(labels, columns, folded or by_neighbours, LOYALTY, rates, *by_features)
        opposition = Opposition.of(prepared.graph.negative, prepared.graph.directed)
        return replace(start, aversion=opposition.odds(labels)[0]) if opposition else start

    def apply(self, prepared: Prepared) -> StartLogits:
        """A new node takes its neighbours' label, or failing that the one that its features say."""
        own, links = np.append(self.labels, -1)[prepared.known], prepared.links
        labels, kin, terms = spread(links, own), True, list[_Term]()
        if (discriminant := self.discriminant) and _checksum(prepared) != self.checksum:
            points = discriminant.smoothing.apply(prepared.components, links)
            guessed = np.where(prepared.informed, discriminant.labels(points), -1)
            if _are_other_nodes(prepared, labels, guessed):
                own = labels = np.full(len(labels), -1)
                kin = False
            if self.discriminant_weight:
                weights = self.discriminant_weight * (own < 0)[:, None]
                terms.append(lambda nodes: weights[nodes] * discriminant.log_odds(points[nodes]))
            own, labels = (np.where(labels < 0, guessed, each) for each in (own, labels))
        terms += [self._of_neighbours(prepared, labels), *self._of_foes(prepared, labels)]
        everyone = np.arange(len(labels), dtype=np.int32)

        def around(rows: slice | np.ndarray) -> np.ndarray:
            return np.sum([term(everyone[rows]) for term in terms], axis=0, dtype=np.float32)

        held = np.flatnonzero(np.isin(prepared.known, () if self.held is None else self.held) & kin)
        logits = LazyRows((len(labels), self.log_rates.shape[1]), around)
        return StartLogits(labels, logits, self._columns_of(own), self.loyalty, held)

    def _of_neighbours(self, prepared: Prepared, labels: np.ndarray) -> _Term:
        columns, arcs = self._columns_of(labels), prepared.adjacency
        ways = [arcs, arcs.T.tocsr()] if prepared.graph.directed else [arcs]
        tallies = [tallying(way, columns, self.log_rates.shape[1]) for way in ways]
        damping = np.maximum(prepared.degrees, 1).astype(np.float32)[:, None] ** -0.5

        def log_odds(nodes: np.ndarray) -> np.ndarray:
            messages = np.hstack([tally(nodes) for tally in tallies]) * damping[nodes]
            return messages @ self.log_rates

        return log_odds

    def _of_foes(self, prepared: Prepared, labels: np.ndarray) -> list[_Term]:
        foes = Opposition.of(prepared.graph.negative, prepared.graph.directed)
        if not (self.aversion and foes):
            return []
        weights = NEIGHBOUR_WEIGHT * np.maximum(foes.graph.links.sum(axis=1), 1)[:, None] ** -0.5
        odds = -self.aversion * weights * foes.surplus(self.members(labels).toarray())
        return [odds.__getitem__]

    def members(self, labels: np.ndarray) -> sparse.csr_array:
        """Nodes x columns."""
        return one_hot(self._columns_of(labels), self.columns.max() + 1).astype(np.float32)

    def _columns_of(self, labels: np.ndarray) -> np.ndarray:
        return np.append(self.columns, -1).astype(np.int32)[labels]


def _checksum(prepared: Prepared) -> int:
    graph, checksum = prepared.graph, 0
    sample: Matrix = sample_of(graph.features.matrix) if graph.features else np.empty(0)
    features = (sample.indices, sample.data) if sparse.issparse(sample) else (sample,)
    for array in (prepared.known, graph.adjacency.indptr, graph.adjacency.indices, *features):
        checksum = zlib.crc32(array.astype(np.float32, order="C").data, checksum)
    return checksum


def _are_other_nodes(prepared: Prepared, remembered: np.ndarray, guessed: np.ndarray) -> bool:
    """Row numbers are the ids of any graph's nodes. The evidence tells if these are the fit's."""
    if remembered.max() < 0:
        return False
    observed, filled = observe(prepared), np.where(remembered < 0, guessed, remembered)
    kept, anew = (observed.evidence(renumber(each)).gain for each in (filled, guessed))
    return kept <= max(anew, 0) / 2
