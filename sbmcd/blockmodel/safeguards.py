"""Checks on what training and refinement made of the start."""

import numpy as np

from sbmcd.config.fit import Settings


def has_collapsed(labels: np.ndarray, start: np.ndarray) -> bool:
    """Whether the nodes outside the largest community are under half of what they were."""
    now, before = (np.bincount(each[start >= 0] + 1, minlength=1) for each in (labels, start))
    return bool(now.sum() - now.max() < 0.5 * (before.sum() - before.max()))


def pins(
    labels: np.ndarray, start: np.ndarray, memberships: np.ndarray, settings: Settings
) -> np.ndarray:
    """The community that each node must be held in so that --k and --min-size hold, or -1.

    A community that is too small gets back the nodes that it started with. Without a start it
    gets its likeliest node. If k is inferred, a community may vanish.
    """
    pinned = np.full(len(labels), -1)
    while True:
        held = np.where(pinned >= 0, pinned, labels)
        sizes = np.bincount(held[held >= 0], minlength=settings.k or 0)
        short = (sizes < settings.min_size) & ((sizes > 0) | bool(settings.k))
        if not short.any():
            return pinned
        if settings.has_start:
            pinned = np.where(np.isin(start, np.flatnonzero(short)), start, pinned)
        else:
            free = (pinned < 0) & (labels >= 0)
            pinned[np.where(free, memberships[:, short.argmax()], -1).argmax()] = short.argmax()
