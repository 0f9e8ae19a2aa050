"""All that the searches proposed, and how alike the proposals are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sbmcd.cluster.quotient import by_group
from sbmcd.compute.threads import in_threads
from sbmcd.constants import REACH, VOTE_POWER
from sbmcd.search.candidates import Candidate

_PAIRS = 3000
_PRIOR, _PRIOR_VOTE = 0.75, 0.02
"""The agreement of a candidate that no other search could see."""


@dataclass(frozen=True)
class Pool:
    candidates: list[Candidate]
    owners: np.ndarray
    """The search that each came from, counted from 0."""

    @classmethod
    def of(cls, searches: list[list[Candidate]]) -> Self:
        sizes = [len(search) for search in searches if search]
        candidates = [candidate for search in searches for candidate in search]
        return cls(candidates, np.repeat(np.arange(len(sizes)), sizes))

    def __len__(self) -> int:
        return len(self.candidates)

    def extended(self, candidate: Candidate) -> Self:
        """With a last candidate, which counts as coming from the search that came nearest to it."""
        pool = type(self)([*self.candidates, candidate], np.append(self.owners, 0))
        pool.owners[-1] = self.owners[pool.alike[-1, :-1].argmax()]
        return pool

    @cached_property
    def gains(self) -> np.ndarray:
        return np.array([each.evidence.gain for each in self.candidates])

    @cached_property
    def entropies(self) -> np.ndarray:
        return np.array([each.entropy for each in self.candidates])

    @cached_property
    def alike(self) -> np.ndarray:
        return rand_indices([each.labels for each in self.candidates])

    def votes(self, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Searches x candidates: the search's candidate that is nearest to each, and its vote.

        A search that could not see a candidate has less of a vote: by what its nearest one gains,
        and none if it never came near that scale or is the candidate's own.
        """
        gains, nearest, votes = np.maximum(gains / max(gains.max(), 1e-9), 1e-9), [], []
        for search in range(self.owners.max() + 1):
            own = np.flatnonzero(self.owners == search)
            nearest.append(own[self.alike[:, own].argmax(axis=1)])
            saw = (self.owners != search) & (self.entropies < self.entropies[own].max() + REACH)
            votes.append(saw * np.minimum(gains[nearest[-1]] / gains, 1) ** VOTE_POWER)
        return np.array(nearest), np.array(votes)

    def agreements(self, gains: np.ndarray) -> np.ndarray:
        """For each candidate, the mean over the other searches of their nearest one's ARI."""
        nearest, votes = self.votes(gains)
        sums = (votes * self.alike[np.arange(len(self)), nearest]).sum(axis=0)
        return np.maximum((sums + _PRIOR_VOTE * _PRIOR) / (votes.sum(axis=0) + _PRIOR_VOTE), 1e-3)


def rand_indices(partitions: list[np.ndarray]) -> np.ndarray:
    """The adjusted Rand index of each two, from pairs sampled inside the finer's communities."""
    nodes, rng = len(partitions[0]), np.random.default_rng(0)
    firsts = np.resize(rng.permutation(nodes), min(_PAIRS, 20 * nodes))
    draws = rng.random(len(firsts))

    def pairs(labels: np.ndarray) -> tuple[np.ndarray, ...]:
        """The share of all pairs that are inside, a partner for each first node, and its weight."""
        sizes, own = np.bincount(labels), labels[firsts]
        places = (np.cumsum(sizes) - sizes)[own] + (draws * sizes[own]).astype(int)
        partners, share = by_group(labels)[places], sizes @ (sizes - 1) / max(nodes**2 - nodes, 1)
        return share, partners, (sizes[own] * (partners != firsts)).astype(np.float32)

    shares, partners, weights = map(np.array, zip(*in_threads(pairs, partitions), strict=True))
    drawn = np.zeros(nodes, bool)
    drawn[firsts] = drawn[partners] = True
    table = np.stack([labels[drawn] for labels in partitions], axis=1, dtype=np.int32)
    of_firsts, others = table[(rows := np.cumsum(drawn) - 1)[firsts]], rows[partners]
    kept = [
        weight @ (of_firsts == table[other]) / max(weight.sum(), 1)
        for other, weight in zip(others, weights, strict=True)
    ]
    both = shares[:, None] * np.array(kept)
    both, chance = np.where(shares[:, None] <= shares, both, both.T), np.outer(shares, shares)
    return ((both - chance) / ((shares[:, None] + shares) / 2 - chance + 1e-12)).clip(0, 1)
