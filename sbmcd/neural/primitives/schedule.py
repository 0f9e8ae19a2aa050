"""The order in which a sparse product visits the stored values, so that the cache serves it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sbmcd.neural.primitives.backend import thread_bounds

_TILE_ROWS = 512
_INNER_CACHE_FLOATS, _OUTER_CACHE_FLOATS = 1 << 16, 1 << 19
_SHORTEST_RUN = 8


class Schedule(NamedTuple):
    """A CSR matrix's values in runs, each a row or a piece of one. A row is one thread's."""

    bounds: np.ndarray
    """Where each thread's runs begin."""
    rows: np.ndarray
    """Each run's row, or ~row if the run is not the row's first."""
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    entries: np.ndarray


def schedule(
    starts: np.ndarray, stored: tuple[np.ndarray, ...], inner: int, width: int, wide: bool
) -> Schedule:
    """For a product with an inner x width factor. `stored` has the columns, values and entries."""
    columns, height = stored[0], len(starts) - 1
    rows, span = np.arange(height), max(_INNER_CACHE_FLOATS // max(width, 1), 1)
    full = len(columns) * span > _SHORTEST_RUN * height * inner
    if full and inner * width > _OUTER_CACHE_FLOATS:
        bounds, rows, firsts, lasts = _in_tiles(starts, columns, inner, span)
    elif wide:
        # Rows with the same fullest column share others too, if they are a graph's.
        rank = np.bincount(columns).argsort(kind="stable").argsort()
        rows = np.maximum.reduceat(np.append(rank[columns], 0), starts[:-1]).argsort(kind="stable")
        firsts, lasts = starts[rows], starts[rows + 1]
        bounds = _shares(_starts(lasts - firsts))
    else:
        return Schedule(_shares(starts), rows, starts, *stored)
    moved = _starts(lasts - firsts)
    order = np.repeat(firsts - moved[:-1], lasts - firsts) + np.arange(len(columns))
    return Schedule(bounds, rows, moved.astype(starts.dtype), *(each[order] for each in stored))


def _in_tiles(
    starts: np.ndarray, columns: np.ndarray, inner: int, span: int
) -> tuple[np.ndarray, ...]:
    """Runs that fill a tile of the product at a time, from `span` rows of the factor at a time."""
    rows, pieces, shares = np.arange(len(starts) - 1), -(-inner // span), _shares(starts)
    places = np.repeat(rows * pieces, np.diff(starts)) + columns // span
    cuts = _starts(np.bincount(places, minlength=len(rows) * pieces))
    runs = np.arange(len(rows) * pieces).reshape(-1, pieces)
    tops = np.concatenate([np.arange(*share, _TILE_ROWS) for share in pairwise(shares)])
    order = np.concatenate([tile.T.ravel() for tile in np.split(runs, tops)])
    rows, later = np.divmod(order, pieces)
    return shares * pieces, np.where(later, ~rows, rows), cuts[order], cuts[order + 1]


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(lengths))


def _shares(starts: np.ndarray) -> np.ndarray:
    """Each thread's rows, where a row costs as much as two more values."""
    return thread_bounds(starts + 2 * np.arange(len(starts)))
