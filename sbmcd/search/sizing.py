"""Holds a partition to the number and the sizes of communities that were asked for."""

from collections.abc import Callable

import numpy as np

from sbmcd.config.fit import Settings
from sbmcd.core.membership import renumber
from sbmcd.errors import InputError
from sbmcd.model.moves import move_nodes
from sbmcd.search.budget import SWEEPS
from sbmcd.search.one_sided import one_sided
from sbmcd.search.search import Search

_FURTHER_TRIES = 20


def sized(search: Search, inferred: Callable[[], np.ndarray], settings: Settings) -> np.ndarray:
    """Applies --k, --max-k, --resolution and --min-size. Too small a component gets -1."""
    nodes = len(search.observed)
    check_room(settings.k or 1, settings.min_size, nodes)

    def exactly(k: int, across_components: bool = True) -> np.ndarray:
        return without_small(search, search.exactly(k, across_components), settings.min_size)

    if settings.k:
        for asked in range(settings.k, min(2 * settings.k, settings.k + _FURTHER_TRIES, nodes) + 1):
            if (labels := exactly(asked)).max() + 1 == settings.k:
                return labels
        raise InputError(
            f"Found no {settings.k:,} communities of at least {settings.min_size:,} nodes each. "
            "Lower --k or --min-size."
        )
    labels = inferred()
    if settings.resolution != 1:
        fewest = search.undivided.max() + 1
        extra = round((labels.max() + 2 - fewest) * settings.resolution) - 1
        labels = exactly(int(np.clip(fewest + extra, fewest, nodes)), False)
    else:
        labels = without_small(search, labels, settings.min_size)
    if labels.max() < 0:
        raise InputError(
            f"No connected component has {settings.min_size:,} nodes. Lower --min-size."
        )
    return exactly(settings.max_k) if settings.max_k and labels.max() >= settings.max_k else labels


def check_room(k: int, min_size: int, nodes: int) -> None:
    if k * min_size > nodes:
        raise InputError(
            f"{k:,} communities of {min_size:,} or more nodes do not fit in the {nodes:,} nodes "
            "that can be placed. Lower --k or --min-size."
        )


def without_small(search: Search, labels: np.ndarray, min_size: int) -> np.ndarray:
    """The smallest communities end first, a quarter at a time, and their nodes move elsewhere."""
    if search.sides is not None and labels.max() > 0:
        if (smaller := np.bincount(search.undivided).min()) < min_size:
            raise InputError(f"One side has only {smaller:,} nodes to place. Lower --min-size.")
        return one_sided(search.adjacency, labels, search.sides, len(labels), min_size)
    components = search.undivided
    stray = np.bincount(components)[components] < min_size
    labels = renumber(np.where(stray, -1, labels))
    while labels.max() >= 0 and (sizes := np.bincount(labels + 1)[1:]).min() < min_size:
        own = np.append(sizes, 0)[labels] * len(sizes) + labels
        largest = np.full(components.max() + 1, -1)
        np.maximum.at(largest, components, own)
        largest = largest[components] % len(sizes)
        small = np.setdiff1d(np.flatnonzero(sizes < min_size), largest[~stray])
        ending = small[np.argsort(sizes[small], kind="stable")[: -(-len(small) // 4)]]
        ended = np.isin(labels, ending if len(small) else sizes.argmin())
        kept = np.where(ended, -1, labels)
        if not len(small):  # Communities span components, and each is the largest of one.
            largest = np.full(len(labels), sizes.argmax())
        moved = move_nodes(search.observed, kept, SWEEPS, search.features, held=~ended)
        labels = renumber(np.where(ended & (moved < 0), largest, moved))
    return labels
