"""CSR matrices times a wide float32 one on the CPU, a panel of 64 columns at a time.

A panel passes through all the matrices while it is in the cache, and each of its rows stays in
registers while a run's terms add up. They do so in the order of their columns, so neither the tiles
nor the threads change a bit of the result.
"""

from collections.abc import Sequence

import numba
import numpy as np
from torch import Tensor

from sbmcd.neural.primitives.backend import as_array, empty, kernel, thread_bounds
from sbmcd.neural.primitives.tiles import BAND_ROWS, Tiles
from sbmcd.neural.primitives.vectors import LANES, add_product, filled, load, store

_PANEL = 2 * LANES
"""Eight of AVX2's sixteen registers."""
WIDE = 2 * _PANEL
"""The width from which this product repays its tiles and its compilation."""


def wide_product(matrices: Sequence[tuple[Tiles, Tensor]], dense: Tensor) -> Tensor:
    """Each matrix is its tiles, and its values in their order. The first multiplies `dense`."""
    inner, width = dense.shape
    panels, steps = [empty(inner, _PANEL)], []
    for tiles, values in matrices:
        bounds = thread_bounds(tiles.starts[tiles.bands])
        sums = empty(len(bounds) - 1, BAND_ROWS * _PANEL)
        layout = bounds, tiles.bands, tiles.rows, tiles.starts, tiles.columns
        steps.append((*layout, *map(as_array, (values, sums, panels[-1]))))
        panels.append(empty(tiles.height, _PANEL))
    out = empty(len(panels[-1]), width)
    for column in range(0, width, _PANEL):
        left = min(column, width - _PANEL)  # The last panel may overlap the one before.
        panels[0].copy_(dense[:, left : left + _PANEL])
        for step, following in zip(steps[:-1], panels[1:-1], strict=True):
            _multiply(*step, following.numpy(), 0)
        _multiply(*steps[-1], out.numpy(), left)
    return out


@kernel
def _multiply(
    bounds: np.ndarray,
    bands: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    panel: np.ndarray,
    out: np.ndarray,
    left: int,
) -> None:
    """Fills `out` from column `left` on. Each thread adds a band up in its row of `sums`."""
    for part in numba.prange(len(bounds) - 1):
        own = sums[part]
        own[:] = 0
        for band in range(bounds[part], bounds[part + 1]):
            for run in range(np.uint64(bands[band]), np.uint64(bands[band + 1])):
                at = rows[run] * _PANEL
                low, high = load(own, at), load(own, at + LANES)
                for i in range(starts[run], starts[run + np.uint64(1)]):
                    value, place = filled(values[i]), columns[i] * _PANEL
                    low = add_product(low, value, load(panel, place))
                    high = add_product(high, value, load(panel, place + LANES))
                store(own, at, low)
                store(own, at + LANES, high)
            top = band * BAND_ROWS
            for row in range(min(BAND_ROWS, len(out) - top)):
                for lane in range(0, _PANEL, LANES):
                    at = row * _PANEL + lane
                    store(out, (top + row) * out.shape[1] + left + lane, load(own, at))
                    store(own, at, filled(0))
