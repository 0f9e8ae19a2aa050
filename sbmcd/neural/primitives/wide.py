"""CSR matrices times a wide float32 one on the CPU, a panel of 128 columns at a time.

A panel passes through all the matrices while it is in the cache, and each of its rows stays in
registers while its terms add up. They do so in the order in which they are stored, so neither the
blocks nor the threads change a bit of the result.
"""

from collections.abc import Sequence

import numba
import numpy as np
from torch import Tensor

from sbmcd.neural.primitives.backend import as_array, empty, inlined, kernel, thread_bounds
from sbmcd.neural.primitives.vectors import LANES, add_product, filled, load, store

PANEL = 4 * LANES
"""Also the least width that this product takes."""
_BLOCK_ROWS = 512
"""Of a panel, which are used at a time."""
_SHORTEST_RUN = 16
"""A block is higher if a row would have fewer stored values in it, on average."""


def wide_product(matrices: Sequence[Sequence[Tensor]], dense: Tensor) -> Tensor:
    """Each matrix is its starts, sorted columns and values. The first multiplies `dense`."""
    inner, width = dense.shape
    panels, steps = [empty(inner, PANEL)], []
    for matrix in matrices:
        starts, columns, values = map(as_array, matrix)
        cells = (len(starts) - 1) * len(panels[-1])
        block = max(_SHORTEST_RUN * cells // max(len(values), 1), _BLOCK_ROWS)
        panels.append(empty(len(starts) - 1, PANEL))
        arrays = starts, columns, values, np.empty_like(starts), *map(as_array, panels[-2:])
        steps.append((thread_bounds(starts), block, *arrays))
    out = empty(len(panels[-1]), width)
    for column in range(0, width, PANEL):
        left = min(column, width - PANEL)  # The last panel may overlap the one before.
        panels[0].copy_(dense[:, left : left + PANEL])
        for step in steps[:-1]:
            _multiply(*step, step[-1], 0)
        _multiply(*steps[-1], out.numpy(), left)
    return out


@kernel
def _multiply(
    bounds: np.ndarray,
    block: int,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    reached: np.ndarray,
    panel: np.ndarray,
    unfinished: np.ndarray,
    out: np.ndarray,
    left: int,
) -> None:
    """Fills `out` from column `left` on. Between blocks, `reached` and `unfinished` hold a row."""
    for part in numba.prange(len(bounds) - 1):
        for top in range(0, len(panel), block):
            for row in range(bounds[part], bounds[part + 1]):
                sums = _load(unfinished, row * PANEL) if top else _zeros()
                i, end = np.uint64((reached if top else starts)[row]), np.uint64(starts[row + 1])
                while i < end and columns[i] < top + block:
                    sums = _add(sums, values[i], panel, columns[i] * PANEL)
                    i += np.uint64(1)
                if top + block < len(panel):
                    reached[row] = i
                    _store(unfinished, row * PANEL, sums)
                else:
                    _store(out, row * out.shape[1] + left, sums)


@inlined
def _zeros() -> tuple:
    return filled(0), filled(0), filled(0), filled(0)


@inlined
def _load(array: np.ndarray, at: int) -> tuple:
    return (
        load(array, at),
        load(array, at + LANES),
        load(array, at + 2 * LANES),
        load(array, at + 3 * LANES),
    )


@inlined
def _store(array: np.ndarray, at: int, panel: tuple) -> None:
    store(array, at, panel[0])
    store(array, at + LANES, panel[1])
    store(array, at + 2 * LANES, panel[2])
    store(array, at + 3 * LANES, panel[3])


@inlined
def _add(sums: tuple, value: float, array: np.ndarray, at: int) -> tuple:
    factor, panel = filled(value), _load(array, at)
    return (
        add_product(sums[0], factor, panel[0]),
        add_product(sums[1], factor, panel[1]),
        add_product(sums[2], factor, panel[2]),
        add_product(sums[3], factor, panel[3]),
    )
