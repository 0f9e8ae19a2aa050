"""Tight groups that lie inside the communities of a cover, or across them.

A partition has one scale, and growing it cannot give a circle within a circle.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sbmcd.cluster.leiden import LinkGraph, leiden
from sbmcd.core.membership import entry_rows, one_hot
from sbmcd.model.overlap import further_memberships, typical_ties

_RESOLUTIONS = 2 ** (np.arange(7) / 2)
_SAME = 0.85
"""The Jaccard index from which two sets of nodes are one community."""
_FEWEST_DIFFERENT = 9
_FEWEST_LINKS = 6
_BELONGING = 0.6
"""The share of a typical member's links inside a core that a node needs to belong."""
_ROUNDS = 6
_COHESION = 0.45
"""The least product of a core's density and the share of its links that stay inside."""
_MOST_TIES = 1_000_000
"""A node's groups times its links, above which it is left out of them."""


@dataclass(frozen=True)
class Cores:
    """The members of each, among the nodes of the fit."""

    starts: np.ndarray
    members: np.ndarray

    @classmethod
    def find(
        cls,
        links: sparse.csr_array,
        cover: sparse.csr_array,
        most: int,
        min_size: int,
        rng: np.random.Generator,
    ) -> Self:
        """The most cohesive groups that finer partitions settle into and the cover lacks."""
        links = links.sign().astype(np.float64)
        graph = LinkGraph.of(links, False)
        pool = sparse.hstack([one_hot(leiden(graph, r, rng)) for r in _RESOLUTIONS], "csr")
        for _ in range(_ROUNDS):
            pool = _without_hubs(links, (_standing(links, pool) >= 1).astype(np.float64))
        pool = pool.tocsc()
        sizes, inside = pool.sum(axis=0), (links @ pool).multiply(pool).sum(axis=0)
        cohesion = inside**2 / np.maximum(links.sum(axis=1) @ pool * sizes * (sizes - 1), 1)
        fit = (cohesion >= _COHESION) & (inside >= _FEWEST_LINKS * sizes) & (sizes >= min_size)
        pool = pool[:, np.flatnonzero(fit)[np.argsort(-cohesion[fit], kind="stable")]]

        refused = np.diff(_alike(pool, cover.sign(), _FEWEST_DIFFERENT).indptr) > 0
        rivals, taken = _alike(pool, pool, _FEWEST_DIFFERENT), list[int]()
        for core in range(pool.shape[1]):
            if not refused[core] and len(taken) < most:
                taken.append(core)
                refused[rivals.indices[slice(*rivals.indptr[core : core + 2])]] = True
        chosen = pool[:, taken]
        return cls(chosen.indptr, chosen.indices)

    def memberships(self, links: sparse.csr_array, known: np.ndarray) -> sparse.csr_array:
        """Nodes x cores, holding strengths below 1. `known` has each node's place in the fit."""
        shape = max(known.max(), self.members.max(initial=0)) + 1, len(self.starts) - 1
        fitted = sparse.csc_array((np.ones(len(self.members)), self.members, self.starts), shape)
        members = one_hot(known, shape[0]) @ fitted.tocsr()
        standing = _standing(links.sign(), members)
        joins = (standing >= 1).multiply((known < 0)[:, None])
        strengths = standing.multiply(members + joins).tocsr()
        strengths.eliminate_zeros()
        strengths.data /= 1 + strengths.data
        return strengths


def without_twins(links: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Joins the communities that would grow into the same one."""
    grown = one_hot(labels) + further_memberships(links, labels, labels.max() + 1).sign()
    return np.append(connected_components(_alike(grown, grown))[1].astype(int), -1)[labels]


def _standing(links: sparse.csr_array, members: sparse.csr_array) -> sparse.csr_array:
    """Each node's links to each group, over those that it takes to belong."""
    ties = links @ members
    ties.data /= np.maximum(_BELONGING * typical_ties(ties, members), 2)[ties.indices]
    return ties


def _without_hubs(links: sparse.csr_array, members: sparse.csr_array) -> sparse.csr_array:
    """A hub that belongs everywhere would tie every node to every group."""
    ties = np.diff(links.indptr).astype(np.int64) * np.diff(members.indptr)
    members.data[(ties > _MOST_TIES)[entry_rows(members)]] = 0
    members.eliminate_zeros()
    return members


def _alike(a: sparse.sparray, b: sparse.sparray, fewest_different: int = 0) -> sparse.csr_array:
    """Marks the pairs of columns that are the same community, or differ by too few nodes."""
    shared = (a.T @ b).tocsr()
    own = a.sum(axis=0)[entry_rows(shared)]
    either = own + b.sum(axis=0)[shared.indices] - shared.data
    close = either - shared.data < np.minimum(fewest_different, own)
    shared.data = (close | (shared.data >= _SAME * either)) * 1.0
    shared.eliminate_zeros()
    return shared
