"""The start from features: clusters of the smoothed features, and how many there are."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import entr

from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network, leiden
from sbmcd.blockmodel.points import extended, k_means, lloyd, means, nearest, silhouette, ward
from sbmcd.core.membership import renumber

_THRESHOLDS = (0, 0.02, 0.04, 0.06, 0.09, 0.12, 0.15, 0.18, 0.22, 0.26, 0.3, 0.35, 0.45, 0.6, 0.8)
_CELLS = 200
_PRICE = 0.07
"""Silhouette that each nat of a partition's entropy must bring."""
_SAMPLE = 30_000


class PointSearch:
    """Groups small cells of points so that pairs in a group are more alike than a threshold.

    That is correlation clustering. Unlike k-means it does not favour groups of equal size.
    The points have mean 0 and a mean squared length of 1. Silhouettes alone choose well only
    among many smoothed dimensions. Elsewhere `edges` should be given, and their modularity helps.
    """

    fewest = 1

    def __init__(
        self, points: np.ndarray, rng: np.random.Generator, edges: Counts | None = None
    ) -> None:
        self.points, self.rng, self.edges = points, rng, edges
        self._sampled = np.sort(rng.permutation(len(points))[:_SAMPLE])
        self.sample = points[self._sampled]
        self._ends = points
        if edges is not None and len(points) > _SAMPLE:
            arcs = edges.arcs.tocoo(copy=False)
            rows, columns, weights = (
                a[:: 1 + arcs.nnz // _SAMPLE] for a in (*arcs.coords, arcs.data)
            )
            self._ends = points[np.concatenate([rows, columns])]
            apart = sparse.diags_array(weights, offsets=len(rows), shape=(2 * len(rows),) * 2)
            self.edges = Counts.of(apart.tocsr(), directed=True)

    def infer(self) -> np.ndarray:
        return self._extended(self._inferred, self.points)

    def stands_out(self) -> bool:
        """Whether the clusters are more distinct than a Gaussian and a uniform cloud's."""
        shape, found = self.sample.shape, silhouette(self.sample, self._inferred)
        gaussian = self.rng.standard_normal(shape, np.float32)
        uniform = self.rng.random(shape, np.float32) - 0.5
        return found > max(1.1 * self._by_chance(gaussian), self._by_chance(uniform))

    def _by_chance(self, cloud: np.ndarray) -> float:
        """The silhouette of as many clusters in a cloud that is stretched to the points' shape."""
        cloud *= self.sample.std(axis=0)
        cloud *= np.linalg.norm(self.sample, axis=1).mean() / np.linalg.norm(cloud, axis=1).mean()
        return silhouette(cloud, k_means(cloud, self._inferred.max() + 1, self.rng))

    def exactly(self, k: int, across_components: bool = True) -> np.ndarray:
        """The most distinct of k-means, and of finer groupings cut or merged down to k."""
        own = self._exactly(k, tries=4)
        labels = self._extended(own, self.points)
        if labels.max() < k - 1:  # Of centres that coincide, only the first is anyone's nearest.
            labels = nearest(self.points, means(self.sample, own)[0])
            labels[self._sampled] = own
        return labels

    def _exactly(self, k: int, tries: int) -> np.ndarray:
        options = [k_means(self.sample, k, self.rng, steps=40) for _ in range(tries)]
        for labels in self._groupings:
            centres, sizes = means(self.sample, labels)
            if k <= len(sizes) <= 3 * k:
                largest = nearest(self.sample, centres[np.argsort(-sizes)[:k]])
                options.append(lloyd(self.sample, renumber(largest), 30))
                if len(sizes) > k:
                    merged = ward(self.sample, labels, k)
                    options += [merged, lloyd(self.sample, merged, 30)]
        return max((each for each in options if each.max() == k - 1), key=self._worth)

    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray:
        """The smallest cluster's points go to their nearest others, until none is small."""
        while labels.max() > 0 and np.bincount(labels).min() < min_size:
            small = labels == np.bincount(labels).argmin()
            labels = renumber(np.where(small, -1, labels))
            labels[small] = nearest(self.points[small], means(self.points, labels)[0])
        return labels

    @cached_property
    def _inferred(self) -> np.ndarray:
        coarsest, options = self._groupings[0].max() + 1, self._groupings
        if np.linalg.norm(self.sample, axis=1).std() > 0.05:
            # Where lengths differ, outlying cells stay apart at every threshold.
            fewer = [k_means(self.sample, k, self.rng) for k in [*range(2, min(coarsest, 30))] * 2]
            coarsest, options = 2, [*fewer, *options]
        best = max(options, key=self._worth)
        k = best.max() + 1
        near = range(max(k - 1, coarsest), min(k + 1, len(self.sample)) + 1)
        return max([best, *(self._exactly(each, tries=1) for each in near)], key=self._worth)

    def _worth(self, labels: np.ndarray) -> float:
        if labels.max() == 0:
            return -np.inf
        price = _PRICE * entr(np.bincount(labels) / len(labels)).sum()
        if self.edges is None:
            return silhouette(self.sample, labels) - price
        modularity = self.edges.merged(self._extended(labels, self._ends)).modularity
        return (silhouette(self.sample, labels) - price / 2) * max(modularity, 1e-3)

    @cached_property
    def _groupings(self) -> list[np.ndarray]:
        count = min(max(_CELLS, 2 * int(len(self.sample) ** 0.5)), len(self.sample))
        cells = k_means(self.sample, count, self.rng, steps=6)
        centres, sizes = means(self.sample, cells)
        squares = means((self.sample**2).sum(axis=1, keepdims=True), cells)[0]
        # One minus half the mean squared distance; for points of length 1, the mean cosine.
        likeness = centres @ centres.T + 1 - (squares + squares.T) / 2
        pairs = np.outer(sizes, sizes) * (1 - np.eye(count))
        return [
            lloyd(self.sample, self._grouped((likeness - threshold) * pairs)[cells], 8)
            for threshold in _THRESHOLDS
        ]

    def _grouped(self, gains: np.ndarray) -> np.ndarray:
        """Groups with a high sum of gains inside. At resolution 0 Leiden takes signed weights."""
        degrees = np.full((len(gains), 2), np.abs(gains).sum(axis=1).max() + 1)
        network = Network(sparse.csr_array(gains), degrees, 1.0)
        tries = [leiden(network, 0.0, self.rng) for _ in range(4)]
        return max(tries, key=lambda groups: gains[groups[:, None] == groups].sum())

    def _extended(self, labels: np.ndarray, points: np.ndarray) -> np.ndarray:
        """From the sample's labels, those of these points."""
        if len(self.sample) == len(self.points):
            return labels
        return extended(labels, self.sample, points)
