"""Which known group each node is most like, by three scores that err in different ways.

    score = the group's share of the known nodes in the node's community, over the candidates
          + `SPREAD_WEIGHT` * its share of the labels that spread to the node (Zhou et al. 2004)
          + a ridge regression on the smoothed features

Each is linear in the labels, so many groups are scored a few at a time.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from sbmcd.compute.products import product, scaled, single
from sbmcd.constants import KNOWN_RIDGE, SPREAD_WEIGHT
from sbmcd.core.membership import one_hot

_DEPTH, _STEPS = 0.9, 20
_GROUPS_AT_ONCE = 32

type _Scorer = Callable[[np.ndarray], np.ndarray]
"""From weighted labels to scores, both nodes x some groups."""


def likeliest_groups(
    known: sparse.csr_array,
    communities: sparse.csr_array,
    links: sparse.csr_array | None,
    points: np.ndarray | None,
) -> np.ndarray:
    """For each node a column of `known`, or -1 if nothing speaks for any.

    `known` is nodes x groups, with weights. `communities` has those of many partitions side by
    side, each weighted as its partition is.
    """
    weights = known.sum(axis=1).astype(np.float32)
    scorers = [_by_communities(communities, weights)]
    scorers += [] if links is None else [_by_spreading(links, known)]
    scorers += [] if points is None else [_by_features(points, weights, known.shape[1])]
    best, top = np.full(len(weights), -1), np.zeros(len(weights))
    for first in range(0, known.shape[1], _GROUPS_AT_ONCE):
        labels = known[:, first : first + _GROUPS_AT_ONCE].astype(np.float32).toarray()
        scores = np.sum([scorer(labels) for scorer in scorers], axis=0)
        best = np.where(scores.max(axis=1) > top, first + scores.argmax(axis=1), best)
        top = np.maximum(top, scores.max(axis=1))
    return best


def stacked(partitions: list[np.ndarray], gains: np.ndarray) -> sparse.csr_array:
    """Nodes x all their communities. A node's entries sum to 1, in proportion to the gains."""
    shares = (gains := np.maximum(gains, 1e-9)) / gains.sum()
    weighted = (share * one_hot(each) for each, share in zip(partitions, shares, strict=True))
    return sparse.hstack([*weighted], "csr", np.float32)


def _by_communities(communities: sparse.csr_array, weights: np.ndarray) -> _Scorer:
    holders = communities[known := np.flatnonzero(weights)].sign().T.tocsr()
    totals = (holders @ weights[known] + 1)[:, None]
    return lambda labels: product(communities, holders @ labels[known] / totals)


def _by_spreading(links: sparse.csr_array, known: sparse.csr_array) -> _Scorer:
    """Every group spreads the same mass, however many known nodes it has and wherever they lie."""
    scale = np.maximum(links.sum(axis=1), 1e-9) ** -0.5
    step = single(scaled(links, _DEPTH * scale, scale))

    def spread(labels: np.ndarray) -> np.ndarray:
        reached = labels = np.ascontiguousarray(labels, np.float32)
        for _ in range(_STEPS):
            reached = product(step, reached) + labels
        return reached

    reach = spread(np.ones((known.shape[0], 1)))[:, 0]
    totals = np.maximum(spread((known @ (1 / (reach @ known)))[:, None]), 1e-30)
    return lambda labels: SPREAD_WEIGHT * spread(labels / (reach @ labels)) / totals


def _by_features(points: np.ndarray, weights: np.ndarray, groups: int) -> _Scorer:
    """The points have mean 0 and a length of about 1, so scores of 0 say nothing."""
    own = points[known := np.flatnonzero(weights)]
    ridge = KNOWN_RIDGE * weights.sum() / groups * np.eye(points.shape[1], dtype=np.float32)
    solver = np.linalg.solve((own.T * weights[known]) @ own + ridge, own.T)
    usual = weights[known, None] / weights.sum()
    return lambda labels: points @ (solver @ (labels[known] - usual * labels.sum(axis=0)))
