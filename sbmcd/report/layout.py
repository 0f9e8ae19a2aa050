"""Where to draw nodes and communities. The same graph always gets the same picture."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot

_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_ASPECT = np.array([1.0, 1.25])
"""Gravity along x and y, which makes a layout wider than tall."""


def free_layout(links: sparse.csr_array, groups: np.ndarray, finer: np.ndarray) -> np.ndarray:
    """Positions for a few hundred nodes, by springs that are stiffer inside a group."""
    same = _kinship(np.column_stack([groups, finer]))
    stiffness = (links.toarray() > 0) * (0.2 + 0.8 * same) + same / same.sum(axis=1)
    return _springs(stiffness / stiffness.sum(axis=1).mean(), sunflower(groups.max() + 1)[groups])


def disc_layout(
    between: np.ndarray, radii: np.ndarray, coarser: np.ndarray | None = None
) -> np.ndarray:
    """Centres for discs that do not overlap, and lie near those that they link to.

    `coarser` is discs x any levels that group them. The discs of a group lie together.
    """
    between = between * ~np.eye(len(radii), dtype=bool)
    volumes = np.maximum(between.sum(axis=1), 1e-12)
    stiffness, start = between / np.sqrt(np.outer(volumes, volumes)), sunflower(len(radii))
    if coarser is not None and coarser.size:
        kin = _kinship(coarser)
        stiffness = stiffness / 2 + kin / np.sqrt(np.outer(kin.sum(axis=1), kin.sum(axis=1)))
        start = start[np.unique(coarser[:, 0], return_inverse=True)[1]]
    points = _springs(stiffness, start)
    points *= np.sqrt((radii**2).sum()) / (points.std() + 1e-9)
    room = 1.12 * (radii[:, None] + radii) + 0.35 * radii.mean()
    np.fill_diagonal(room, 0)
    yielding = radii**2 / (radii[:, None] ** 2 + radii**2)
    for gravity in [*np.linspace(0.03, 0, 200), *np.zeros(60)]:
        points -= gravity * _ASPECT**2 / 2 * points
        distances = _distances(points)
        points += _push(0.7 * yielding * np.maximum(room / distances - 1, 0), points)
    points -= np.average(points, axis=0, weights=radii**2)
    return points @ np.linalg.eigh(points.T * radii**2 @ points)[1][:, ::-1]  # wide, not tall


def surround(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """All centres, given those of the first few discs. The others, largest first, form rings."""
    done, placed = len(centres), [centres]
    squeeze = np.array([1, 1 / 1.4])
    rim = (np.linalg.norm(centres / squeeze, axis=1) + radii[:done] / squeeze[1]).max()
    while done < len(radii):
        step = 1.15 * radii[done] + 0.5
        rim += step / squeeze[1]
        angles = np.linspace(0, 2 * np.pi, 361)
        curve = rim * squeeze * np.column_stack([np.cos(angles), np.sin(angles)])
        lengths = np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
        count = min(max(int(lengths[-1] / (2.1 * step)), 1), len(radii) - done)
        at = np.interp(np.arange(count) / count * lengths[-1], lengths, angles)
        placed.append(rim * squeeze * np.column_stack([np.cos(at), np.sin(at)]))
        done, rim = done + count, rim + step / squeeze[1]
    return np.vstack(placed)


def fill_discs(
    links: sparse.csr_array, groups: np.ndarray, centres: np.ndarray, finer: np.ndarray
) -> np.ndarray:
    """Spreads each group over a disc of radius √size, each node on the side its edges lead to.

    `finer` is nodes x any nested levels within the groups. Each of their parts gets one patch.
    """
    order = np.lexsort([*finer.T[::-1], groups])
    cells = groups[order]
    seats = _spiral(_ranks(cells)) * (np.bincount(cells)[cells] > 1)[:, None]
    for labels in finer.T:
        seats, cells = _divided(seats, cells, _runs(cells, labels[order]))
    wish = _wishes(links, groups, centres)[order]
    points = centres[groups]
    points[order[_strip_order(wish, cells)]] += seats[_strip_order(seats, cells)]
    return points


def sunflower(count: int) -> np.ndarray:
    """Points that fill the unit disc evenly, from the middle outwards."""
    return _spiral(np.arange(count)) / np.sqrt(count)


def _spiral(steps: np.ndarray) -> np.ndarray:
    points = np.sqrt(steps + 0.5) * np.exp(1j * _GOLDEN_ANGLE * steps)
    return np.column_stack([points.real, points.imag])


def _wishes(links: sparse.csr_array, groups: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The way that each node's edges pull it, and those of the members near it."""
    rows, degrees = entry_rows(links), np.maximum(np.diff(links.indptr), 1)[:, None]
    same = groups[rows] == groups[links.indices]
    starts, ends = rows[~same], links.indices[~same]
    away = centres[groups[ends]] - centres[groups[starts]]
    away /= np.linalg.norm(away, axis=1, keepdims=True) + 1e-9
    wish = pull = one_hot(starts, len(groups)).T @ away / degrees
    within = sparse.csr_array((1.0 * same, links.indices, links.indptr), links.shape)
    for _ in range(10):
        wish = pull + 0.8 * (within @ wish) / degrees
    return wish


def _divided(
    seats: np.ndarray, cells: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Halves each cell across its longer side until it holds one part. Both come in runs."""

    def middles(runs: np.ndarray) -> np.ndarray:
        return np.bincount(runs)[runs] / 2 - _ranks(runs)

    while (latter := middles(parts) > middles(cells)).any():
        mean = sparse.diags_array(1 / np.bincount(cells)) @ one_hot(cells).T
        longer = (mean @ seats**2 - (mean @ seats) ** 2).argmax(axis=1)[cells]
        seats = seats[_sorted_within(cells, np.where(longer, seats[:, 1], seats[:, 0]))]
        cells = _runs(cells, latter)
    return seats, cells


def _runs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers from 0 that step up wherever either array changes."""
    return np.append(0, (first[1:] != first[:-1]) | (second[1:] != second[:-1])).cumsum()


def _ranks(runs: np.ndarray) -> np.ndarray:
    """Each item's place in its run."""
    sizes = np.bincount(runs)
    return np.arange(len(runs)) - (sizes.cumsum() - sizes)[runs]


def _strip_order(points: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """In each cell, strip by strip from the left, upwards: two clouds pair off in this order."""
    strips = np.empty(len(cells), int)
    height = np.ceil(np.sqrt(np.bincount(cells))).astype(int)[cells]
    strips[_sorted_within(cells, points[:, 0])] = _runs(cells, _ranks(cells) // height)
    return _sorted_within(strips, points[:, 1])


def _sorted_within(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The order by cell, value and place. One sort of integers is far quicker than `lexsort`."""
    count = len(cells)
    steps = 2**62 // (count * (int(cells.max()) + 1))
    shares = (values - values.min()) / (1.001 * np.ptp(values) or 1)
    keys = (cells * steps + (shares * steps).astype(int)) * count + np.arange(count)
    return np.sort(keys) % count


def _kinship(levels: np.ndarray) -> np.ndarray:
    """For each two rows, the share of the levels at which they are together."""
    return (levels[:, None] == levels).mean(axis=2)


def _springs(stiffness: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Fruchterman and Reingold's forces, with gravity to hold loose parts near."""
    count = len(start)
    points = start + 0.2 * np.random.default_rng(0).standard_normal(start.shape)
    for heat in np.linspace(0.15, 0.002, 150):
        distances = _distances(points)
        force = _push(1 / count / distances**2 - 4 * stiffness * distances, points)
        force -= 0.6 * _ASPECT * points
        length = np.linalg.norm(force, axis=1, keepdims=True)
        points += force * np.minimum(0.2, heat / (length + 1e-12))
    return points - points.mean(axis=0)


def _distances(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2) + 1e-4


def _push(strengths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The sum over j of strengths[i, j] * (points[i] - points[j])."""
    return strengths.sum(axis=1)[:, None] * points - strengths @ points
