"""The overlapping block model: a node's memberships need not sum to 1, and their rates add up.

    rate(u, v) = outer rate * d(u) d(v) / 2m  +  sum over c of  z(u, c) z(v, c) a(u) a(v) density(c)

z is 0 or 1, and a is how active a node is in its communities. Only pairs of a node and a community
that it links to are held, so nothing is nodes x communities.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln

from sbmcd.cluster.kmeans import means
from sbmcd.compute.threads import in_chunks
from sbmcd.constants import JOIN_FEATURE_WEIGHT, JOIN_SHAPE, VIEW_WIDTH
from sbmcd.core.membership import entry_rows, one_hot

_ROUNDS, _PRIOR_STEPS = 3, 10
_HOPELESS = -8.0
"""Pairs with lower log odds are dropped."""
_SAMPLED_ARCS = 100_000


@dataclass(frozen=True)
class Joins:
    """The further communities that nodes may be in. Each array has an entry per pair."""

    nodes: np.ndarray
    communities: np.ndarray
    odds: np.ndarray
    """Log odds, if all other memberships are as last estimated."""
    prior: np.ndarray
    """The part of them that does not come from the edges."""
    descriptors: np.ndarray
    """What the network reads."""
    activity: np.ndarray
    """Of each node."""
    density: np.ndarray
    """Of each community."""
    outer_rate: float
    links: sparse.csr_array
    """With a mean weight of 1."""

    @classmethod
    def of(cls, links: sparse.csr_array, labels: np.ndarray, k: int, points: np.ndarray) -> Self:
        """EM from a partition.

        The share of nodes that join is fitted too, so without overlap it falls to about 0.
        """
        links = links * (links.nnz / max(links.sum(), 1e-9))
        first, degrees, nodes = one_hot(labels, k), links.sum(axis=1), len(labels)
        members, share = first, 0.1
        for _ in range(_ROUNDS):
            ties = links @ members
            inside, sizes = ties.multiply(members), members.sum(axis=0)
            typical = (inside.sum(axis=0) + 0.5) / (sizes + 0.5)
            activity = (inside.sum(axis=1) + 1) / (members @ typical + 1)
            others = (ties.indices != labels[rows := entry_rows(ties)]) & (labels[rows] >= 0)
            rows, columns, seen = rows[others], ties.indices[others], ties.data[others]

            outer = outer_rate(links, members) / max(degrees.sum(), 1)
            apart = outer * degrees[rows] * (degrees @ members)[columns] + 1e-9
            apart += activity[rows] * _through_others(members, typical, rows, columns)
            within = apart + activity[rows] * typical[columns]
            of_edges = _log_ratio(seen, apart, within)
            of_features = _feature_odds(points[:, :VIEW_WIDTH], labels, rows, columns)
            prior = JOIN_FEATURE_WEIGHT * of_features + np.log(sizes[columns] / nodes)
            alive = of_edges + prior > _HOPELESS
            hopes = (of_edges + prior)[alive]
            for _ in range(_PRIOR_STEPS):
                share = min((expit(hopes + np.log(share)).sum() + 0.5) / nodes, 1)
            odds = of_edges + (prior := prior + np.log(share))
            joined = odds > 0
            cells = np.ones(joined.sum()), (rows[joined], columns[joined])
            members = first + sparse.csr_array(cells, first.shape)

        kept = odds > _HOPELESS
        rows, columns, seen, odds = rows[kept], columns[kept], seen[kept], odds[kept]
        surprise = np.log((seen + 0.5) / (within[kept] + 0.5))
        own = np.tanh(odds / 5), seen / degrees[rows], surprise, np.tanh(of_features[kept] / 3)
        settled = _at(links @ first, rows, columns) / seen
        density = typical / np.maximum(activity @ members, 1e-9)
        descriptors = np.column_stack([*own, settled]).astype(np.float32)
        return cls(rows, columns, odds, prior[kept], descriptors, activity, density, outer, links)


def _log_ratio(seen: np.ndarray, apart: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Of a negative binomial count with the mean `within`, against a Poisson one with `apart`."""
    rising = gammaln(seen + JOIN_SHAPE) - gammaln(JOIN_SHAPE)
    counted = seen * np.log(within / (JOIN_SHAPE + within) / apart)
    return rising + counted - JOIN_SHAPE * np.log1p(within / JOIN_SHAPE) + apart


def outer_rate(links: sparse.csr_array, members: sparse.csr_array) -> float:
    """The weight of arcs that share no community, over that of the same arcs re-paired.

    Saved models rely on it.
    """
    arcs = np.random.default_rng(0).choice(links.nnz, min(links.nnz, _SAMPLED_ARCS), replace=False)
    sources, targets = (
        members[np.searchsorted(links.indptr, arcs, "right") - 1],
        links.indices[arcs],
    )
    real, random = (
        links.data[arcs] @ (sources.multiply(members[ends]).sum(axis=1) == 0)
        for ends in (targets, np.roll(targets, 1))
    )
    return (real + 0.5) / (random + 0.5)


def _through_others(
    members: sparse.csr_array, typical: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """The links to a community that a node has because its own communities overlap that one."""
    shared = (members.T @ members).tocsr()
    shared -= sparse.diags_array(sizes := shared.diagonal())
    shared = (sparse.diags_array(typical / np.maximum(sizes, 1)) @ shared).tocsr()
    own = members[rows]
    pairs = entry_rows(own)
    return np.bincount(pairs, _at(shared, own.indices, columns[pairs]), len(rows))


def _feature_odds(
    points: np.ndarray, labels: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """A member of two communities has Normal features around the middle of their means."""
    if not (points.shape[1] and len(rows)):
        return np.zeros(len(rows))
    with np.errstate(invalid="ignore"):  # A community that has emptied is in no pair.
        centres = means(np.ascontiguousarray(points), labels)[0]

    def odds(at: slice) -> np.ndarray:
        own = centres[labels[rows[at]]]
        step = (centres[columns[at]] - own) / 2
        return np.vecdot(points[rows[at]] - own - step / 2, step)

    return np.concatenate(in_chunks(odds, len(rows), points.shape[1]))


def _at(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix.sorted_indices()[rows, columns] if len(rows) else np.zeros(0)
