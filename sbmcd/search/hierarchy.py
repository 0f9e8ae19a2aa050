"""Nested levels above and below an answer, from the candidates of its search."""

import numpy as np
from scipy.special import rel_entr

from sbmcd.constants import LEAST_GAIN, LEVEL_CLOSENESS, NAMING_SHARE
from sbmcd.core.membership import renumber
from sbmcd.model.evidence import Observations, naming_cost
from sbmcd.model.moves import move_nodes
from sbmcd.search.candidates import entropy
from sbmcd.search.nesting import coarsened, completed, crossed, majorities, refined
from sbmcd.search.pool import Pool
from sbmcd.search.search import Search

MOST_LEVELS = 6
_SWEEPS = 3


def levels_around(
    search: Search, answer: np.ndarray, min_size: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The coarser levels and the finer ones, each from the answer outwards."""
    if not (search.divisible and search.divides(answer)):
        return [], []
    pool = search.pool.extended(search.candidate(answer))
    chosen = sorted(_covering(pool), key=lambda at: abs(pool.entropies[at] - pool.entropies[-1]))
    coarser, finer = [answer], [answer]
    for at in chosen:
        labels = pool.candidates[at].labels
        if pool.entropies[at] < pool.entropies[-1]:
            levels, labels = coarser, coarsened(coarser[-1], labels)
        else:
            levels, labels = finer, _settled(search, finer[-1], labels, min_size)
        if labels.max() != levels[-1].max() and search.divides(labels):
            levels.append(labels)
    spans = crossed(answer, search.undivided).max() > answer.max()  # as under --k
    levels = [search.undivided * (not spans), *coarser[::-1], *finer[1:]]
    while not search.general and len(levels) > 2:
        worth = _worth(search.observed, levels)
        worth[[level is answer for level in levels[1:]]] = np.inf
        if worth.min() > 0:
            break
        del levels[1 + worth.argmin()]
    at = [level is answer for level in levels].index(True)
    return levels[at - 1 : 0 : -1], levels[at + 1 :]


def _covering(pool: Pool) -> list[int]:
    """Candidates that, with the last one, leave few of the pool without a level much like it.

    This is greedy facility location, and favours those that the searches agree on.
    """
    useful = (pool.gains > LEAST_GAIN * pool.gains.max()) & (pool.entropies > 0)
    close, agreements = pool.alike**LEVEL_CLOSENESS, useful * pool.agreements(pool.gains) ** 2
    chosen, covered = list[int](), close[-1]
    while len(chosen) < MOST_LEVELS - 1:
        if not (worth := (close - covered).clip(0) @ useful * agreements).any():
            break
        chosen.append(int(worth.argmax()))
        covered = np.maximum(covered, close[chosen[-1]])
    return chosen


def _worth(observed: Observations, levels: list[np.ndarray]) -> np.ndarray:
    """The nats that each level but the first adds to the others, less the cost of naming it.

    Two nodes are linked at the rate of the finest level that holds both. Weights and features
    count as far as they gain more than the two adjoining levels would lead one to expect.
    """
    edges, levels = observed.edges, [*levels, np.arange(len(observed))]
    price = edges.graph.price(1.0) if edges else 0.0
    inside = [edges.inside(each)[0].sum() for each in levels]
    expected = [price * edges.graph.totals(each).prod(axis=1).sum() for each in levels]
    seen, room = -np.diff(inside), np.maximum(-np.diff(expected), 1e-9)
    apart = rel_entr(seen, room)
    of_edges = apart[:-1] + apart[1:] - rel_entr(seen[:-1] + seen[1:], room[:-1] + room[1:])
    rest = [each.weights + each.features for each in map(observed.evidence, levels[:-1])]
    entropies = [entropy(each) for each in levels[:-1]]
    without = [
        np.interp(entropies[at], entropies[at - 1 : at + 2 : 2], rest[at - 1 : at + 2 : 2])
        for at in range(1, len(rest))
    ]
    naming = [
        naming_cost(majorities(children, own), majorities(children, parents))
        for parents, own, children in zip(levels, levels[1:], levels[2:], strict=False)
    ]
    of_rate = np.log1p(seen[1:]) / 2
    of_rest = (rest[1:] - np.maximum(without, rest[:-1])).clip(0)
    return of_edges + of_rest - NAMING_SHARE * np.array(naming) - of_rate


def _settled(search: Search, parents: np.ndarray, labels: np.ndarray, min_size: int) -> np.ndarray:
    """The proposal inside the parents, after its nodes have moved among their siblings."""
    labels = refined(parents, labels)
    if not search.general:
        sweeps = int(np.clip(search.budget.sweeps, 1, _SWEEPS))
        labels = move_nodes(search.observed, labels, sweeps, search.features, parents=parents)
    return renumber(completed(parents, labels, search.observed.edges.graph.links, min_size))
