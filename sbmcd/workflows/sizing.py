"""Holds a search to the number and the sizes of communities that were asked for."""

from typing import Protocol

import numpy as np

from sbmcd.config.fit import Settings
from sbmcd.errors import InputError

MOST_CELLS = 500_000_000
"""Nodes x communities, where each community needs a column of its own."""


class Search(Protocol):
    @property
    def fewest(self) -> int: ...
    def infer(self) -> np.ndarray: ...
    def exactly(self, k: int, across_components: bool = True) -> np.ndarray: ...
    def without_small(self, labels: np.ndarray, min_size: int) -> np.ndarray: ...


def sized(search: Search, settings: Settings, nodes: int, dense: bool) -> np.ndarray:
    """Applies --k, --max-k, --resolution and --min-size to a search over this many nodes."""
    check_room(settings.k or 1, settings.min_size, nodes, dense)

    def exactly(k: int, across_components: bool = True) -> np.ndarray:
        check_room(k, 1, nodes, dense)
        return search.without_small(search.exactly(k, across_components), settings.min_size)

    if settings.k:
        for asked in range(settings.k, min(2 * settings.k, settings.k + 20, nodes) + 1):
            if (labels := exactly(asked)).max() + 1 == settings.k:
                return labels
        raise InputError(
            f"Found no {settings.k:,} communities of at least {settings.min_size:,} nodes each. "
            "Lower --k or --min-size."
        )
    labels = search.infer()
    if settings.resolution != 1:
        extra = round((labels.max() + 2 - search.fewest) * settings.resolution) - 1
        labels = exactly(int(np.clip(search.fewest + extra, search.fewest, nodes)), False)
    else:
        labels = search.without_small(labels, settings.min_size)
    if labels.max() < 0:
        raise InputError(
            f"No connected component has {settings.min_size:,} nodes. Lower --min-size."
        )
    return exactly(settings.max_k) if settings.max_k and labels.max() >= settings.max_k else labels


def check_room(k: int, min_size: int, nodes: int, dense: bool) -> None:
    if k * min_size > nodes:
        raise InputError(
            f"{k:,} communities of {min_size:,} or more nodes do not fit in the {nodes:,} nodes "
            "that can be placed. Lower --k or --min-size."
        )
    if dense and k * nodes > MOST_CELLS:
        raise InputError(f"{k:,} communities of {nodes:,} nodes need too much memory. Lower --k.")
