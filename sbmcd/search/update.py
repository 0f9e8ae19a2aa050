"""Carries an earlier answer over to a changed graph, with the changes that the data call for.

A fresh search differs from the last by chance, and on a real graph almost any split gains. So a
community replaces what was there only if all searches find it, and if it adds evidence.
"""

from dataclasses import replace

import numpy as np

from sbmcd.config.fit import Settings
from sbmcd.constants import CERTAIN
from sbmcd.core.membership import one_hot, renumber
from sbmcd.search.budget import SWEEPS
from sbmcd.search.nesting import majorities
from sbmcd.search.partition import Partition
from sbmcd.search.sizing import without_small

_MOST_TESTS = 30
"""More proposals than this are tested in batches."""


def updated(fresh: Partition, earlier: np.ndarray, settings: Settings) -> Partition:
    """`earlier` has each node's community then, or -1."""
    (nodes, whole), earlier = fresh.whole, renumber(earlier)
    labels = fresh.moved(earlier, held=earlier >= 0, sweeps=SWEEPS)
    kin = np.append(majorities(fresh.labels, labels), -1)[fresh.labels]
    unrelated = np.where((fresh.labels < 0) | bool(settings.k), -1, len(labels) + fresh.labels)
    labels = renumber(np.where(labels >= 0, labels, np.where(kin >= 0, kin, unrelated)))

    gain = fresh.evidence_of(labels).gain
    for proposal in [] if settings.k else _proposals(fresh, earlier):
        numbers = np.unique(proposal[proposal >= 0])
        for batch in (
            np.array_split(numbers, min(len(numbers), _MOST_TESTS)) if len(numbers) else ()
        ):
            changed = renumber(np.where(np.isin(proposal, batch), len(labels) + proposal, labels))
            allowed = changed.max() < max(settings.max_k or len(labels), labels.max() + 1)
            if allowed and (more := fresh.evidence_of(changed).gain) > gain:
                labels, gain = changed, more
    if settings.min_size > 1:
        labels[nodes] = without_small(whole, labels[nodes], settings.min_size)
    return replace(fresh, labels=renumber(labels))


def _proposals(fresh: Partition, earlier: np.ndarray) -> list[np.ndarray]:
    """Labels, with -1 outside the communities that are worth a test.

    The fresh answer may split and merge. A new group can be too small to be in that answer, so
    the partition that gains most offers those that no earlier community has half of.
    """
    nodes, search = fresh.searches[0]
    shared, own, theirs = _likeness(fresh.labels, earlier)
    differs = shared < CERTAIN * (own + theirs - shared)
    found = [(fresh.labels, differs, True)]
    if pool := search.chosen_from:
        finest = np.full(len(earlier), -1)
        finest[nodes] = pool.candidates[pool.gains.argmax()].labels
        shared, own, _ = _likeness(finest, earlier)
        found.append((finest, 2 * shared < own, False))
    return [
        np.where(np.append(marks & (stabilities >= CERTAIN), False)[labels], labels, -1)
        for labels, marks, one_scale in found
        if marks.any()
        for stabilities in [fresh.stabilities(one_hot(labels), one_scale)]
    ]


def _likeness(labels: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each community: the nodes that it shares with its likeliest forerunner, its own size,
    and that one's."""
    forerunners = majorities(labels, earlier)
    same = (np.append(forerunners, -1)[labels] == earlier) & (earlier >= 0)
    sizes = np.bincount(labels + 1)[1:], np.append(np.bincount(earlier + 1)[1:], 0)[forerunners]
    return np.bincount(labels + 1, same)[1:], *sizes
