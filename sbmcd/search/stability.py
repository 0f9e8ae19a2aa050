"""How much of each community comes back in the other searches, and on resampled edges."""

from functools import partial

import numpy as np
from scipy import sparse

from sbmcd.compute.threads import in_threads
from sbmcd.constants import VOTE_POWER
from sbmcd.core.membership import entry_rows, one_hot, renumber, strongest
from sbmcd.search.candidates import Candidate
from sbmcd.search.search import Search

_MOST_NODES = 200_000
"""Of more, evenly spaced ones are compared."""


def stabilities(search: Search, members: sparse.csr_array, one_scale: bool) -> np.ndarray:
    """For each column of nodes x communities, from 0 to 1: the mean overlap with its likeness.

    Each other search offers its partition nearest to the answer, or unless the answer has
    `one_scale`, all of them. Each Leiden search also makes that partition again, with the edges
    weighted as a Bayesian bootstrap does (Rubin 1981). An offer counts less if it gains less.
    """
    nodes = np.arange(0, members.shape[0], 1 + members.shape[0] // _MOST_NODES)
    own = members[nodes].sign().T.tocsr()
    labels = renumber(strongest(members) + 1)
    if search.chosen_from is None or not search.divides(labels):
        return np.ones(members.shape[1])
    answer = search.candidate(labels)
    pool = search.chosen_from.extended(answer)
    nearest, votes = (each[:, -1] for each in pool.votes(pool.gains))
    nearest[pool.owners[-1]] = pool.alike[-1, :-1].argmax()
    offers = [pool.candidates[at] for at in nearest]

    def overlaps(candidate: Candidate) -> np.ndarray:
        return _best_overlaps(own, candidate.labels[nodes])

    found = in_threads(overlaps, offers)
    for at in range(0 if one_scale else len(pool) - 1):
        np.maximum(best := found[pool.owners[at]], overlaps(pool.candidates[at]), out=best)
    remakes = [each.resampled for each in offers if each.resampled and one_scale]
    tasks = list(zip(remakes, np.random.default_rng(0).spawn(len(remakes)), strict=True))
    judged = partial(search.judged, "", True, search.budget.sweeps)
    again = in_threads(lambda task: judged(task[0](task[1])), tasks)
    shares = np.array([each.evidence.gain for each in again]) / max(answer.evidence.gain, 1e-9)
    votes = np.append(votes, shares.clip(0, 1) ** VOTE_POWER)
    floor = 1e-6 * (np.arange(len(votes)) != pool.owners[-1]) + 1e-12
    return np.average(found + list(map(overlaps, again)), axis=0, weights=votes + floor)


def _best_overlaps(communities: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """For each row of communities x nodes, its highest Jaccard index, less that of chance."""
    shared = (communities @ one_hot(labels)).tocsr()
    rows, best = entry_rows(shared), np.zeros(communities.shape[0])
    own, other = np.diff(communities.indptr)[rows], np.bincount(labels)[shared.indices]
    chance = own * other / len(labels)
    indices = (shared.data - chance + 1e-9) / (own + other - shared.data - chance + 1e-9)
    np.maximum.at(best, rows, indices)
    return best
