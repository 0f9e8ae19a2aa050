"""The one rule that chooses among candidates of all scales.

    worth = gain * sqrt(agreement) * exp(-price * doubt * entropy)

Agreement is how closely the other searches came to a candidate, and doubt is its lack where the
gain peaks. A peak that was found twice is the answer, however fine it is. On real graphs the
gain keeps rising with detail that no two searches share, and a coarser partition is worth more.
Under doubt many candidates are worth about the same, and the one most like the others is taken.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from sbmcd.cluster.quotient import by_group
from sbmcd.constants import AGREEMENT_POWER, BREADTH, LEAST_GAIN, PEAK, REACH, SAME, VOTE_POWER
from sbmcd.model.evidence import Evidence
from sbmcd.search.candidates import Candidate

_PAIRS = 3000
_PRIOR, _PRIOR_VOTE = 0.75, 0.02
"""The agreement of a candidate that no other search could see."""


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    agreement: float
    doubt: float


def choose(
    searches: list[list[Candidate]],
    price: float,
    gain: Callable[[Evidence], float] = attrgetter("gain"),
) -> Choice:
    pool = [candidate for search in searches for candidate in search]
    gains, entropies = np.array([(gain(each.evidence), each.entropy) for each in pool]).T
    owners = np.repeat(np.arange(len(searches)), [len(search) for search in searches])
    alike = rand_indices([each.labels for each in pool])
    best, agreement, doubt = best_of(gains, entropies, owners, alike, price)
    return Choice(pool[best], agreement, doubt)


def best_of(
    gains: np.ndarray, entropies: np.ndarray, owners: np.ndarray, alike: np.ndarray, price: float
) -> tuple[int, float, float]:
    """`owners` has each candidate's search, and `alike` the ARI of each two."""
    if gains.max() <= 0:
        return int(gains.argmax()), 0.0, 0.0
    gains = np.maximum(gains / gains.max(), 1e-9)
    agreement = _agreements(gains, entropies, owners, alike)
    peak = gains.argmax()
    again = np.where(owners == owners[peak], gains > 1 - 1e-9, alike[peak] >= SAME)
    if np.count_nonzero(again) > 1:
        return int(peak), float(agreement[peak]), 0.0
    doubt = 1 - agreement[gains >= PEAK].max()
    worth = np.log(gains) + AGREEMENT_POWER * np.log(agreement) - price * doubt * entropies
    worth[gains < LEAST_GAIN] = -np.inf
    best = (alike @ np.exp((worth - worth.max()) / (BREADTH * doubt**2 + 1e-9))).argmax()
    return int(best), float(agreement[best]), float(doubt)


def _agreements(
    gains: np.ndarray, entropies: np.ndarray, owners: np.ndarray, alike: np.ndarray
) -> np.ndarray:
    """For each candidate, the mean over the other searches of their nearest one's ARI.

    A search that could not see the candidate has less of a vote: by what its nearest one gains,
    and none if it never came near that scale.
    """
    sums, votes = np.full(len(gains), _PRIOR_VOTE * _PRIOR), np.full(len(gains), _PRIOR_VOTE)
    for search in np.unique(owners):
        own = np.flatnonzero(owners == search)
        nearest = own[alike[:, own].argmax(axis=1)]
        vote = np.minimum(gains[nearest] / gains, 1) ** VOTE_POWER
        vote *= (owners != search) & (entropies < entropies[own].max() + REACH)
        sums += vote * alike[np.arange(len(gains)), nearest]
        votes += vote
    return np.maximum(sums / votes, 1e-3)


def rand_indices(partitions: list[np.ndarray]) -> np.ndarray:
    """The adjusted Rand index of each two, from pairs sampled inside the finer's communities."""
    nodes, rng = len(partitions[0]), np.random.default_rng(0)
    firsts = np.resize(rng.permutation(nodes), min(_PAIRS, 20 * nodes))
    draws, table = rng.random(len(firsts)), np.stack(partitions, axis=1, dtype=np.int32)
    shares, kept, of_firsts = np.empty(len(partitions)), [], table[firsts]
    for at, labels in enumerate(partitions):
        sizes, own = np.bincount(labels), labels[firsts]
        shares[at] = sizes @ (sizes - 1) / max(nodes * (nodes - 1), 1)
        partners = by_group(labels)[
            (np.cumsum(sizes) - sizes)[own] + (draws * sizes[own]).astype(int)
        ]
        weights = (sizes[own] * (partners != firsts)).astype(np.float32)
        kept.append(weights @ (of_firsts == table[partners]) / max(weights.sum(), 1))
    both = shares[:, None] * np.array(kept)
    both, chance = np.where(shares[:, None] <= shares, both, both.T), np.outer(shares, shares)
    return ((both - chance) / ((shares[:, None] + shares) / 2 - chance + 1e-12)).clip(0, 1)
