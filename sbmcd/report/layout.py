"""Where to draw nodes and communities. The same graph always gets the same picture."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, one_hot

_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_ASPECT = np.array([1.0, 1.9])
"""Gravity along x and y, which makes a layout wider than tall."""


def free_layout(links: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """Positions for a few hundred nodes, by springs that are stiffer inside a group."""
    same = groups[:, None] == groups
    stiffness = (links.toarray() > 0) * np.where(same, 1, 0.2) + same / same.sum(axis=1)
    return _springs(stiffness / stiffness.sum(axis=1).mean(), sunflower(groups.max() + 1)[groups])


def disc_layout(between: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Centres for discs that do not overlap, and lie near those that they link to."""
    between = between * ~np.eye(len(radii), dtype=bool)
    volumes = np.maximum(between.sum(axis=1), 1e-12)
    points = _springs(between / np.sqrt(np.outer(volumes, volumes)), sunflower(len(radii)))
    points *= np.sqrt((radii**2).sum()) / (points.std() + 1e-9)
    room = 1.12 * (radii[:, None] + radii) + 0.35 * radii.mean()
    np.fill_diagonal(room, 0)
    yielding = radii**2 / (radii[:, None] ** 2 + radii**2)
    for gravity in [*np.linspace(0.03, 0, 200), *np.zeros(60)]:
        points -= gravity * _ASPECT**2 / 2 * points
        distances = _distances(points)
        points += _push(0.7 * yielding * np.maximum(room / distances - 1, 0), points)
    return points


def fill_discs(
    links: sparse.csr_array, groups: np.ndarray, centres: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """Spreads each group evenly over its disc, every node on the side that its edges lead to."""
    pattern = links.sign()
    mean = sparse.diags_array(1 / np.maximum(pattern.sum(axis=1), 1)) @ pattern
    home = centres[groups]
    away = centres[groups[mean.indices]] - home[entry_rows(mean)]
    away /= np.linalg.norm(away, axis=1, keepdims=True) + 1e-9
    pull = one_hot(entry_rows(mean), len(groups), mean.data).T @ away
    wish = pull
    for _ in range(10):
        wish = pull + 0.8 * mean.multiply(_within(mean, groups)) @ wish

    points = np.empty_like(home)
    for group, radius in enumerate(radii):
        nodes = np.flatnonzero(groups == group)
        seats = sunflower(len(nodes)) * (len(nodes) > 1)
        points[nodes[_strip_order(wish[nodes])]] = radius * seats[_strip_order(seats)]
    return home + points


def sunflower(count: int) -> np.ndarray:
    """Points that fill the unit disc evenly, from the middle outwards."""
    steps = np.arange(count)
    points = np.sqrt((steps + 0.5) / count) * np.exp(1j * _GOLDEN_ANGLE * steps)
    return np.column_stack([points.real, points.imag])


def _within(links: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    same = groups[entry_rows(links)] == groups[links.indices]
    return sparse.csr_array((same, links.indices, links.indptr), links.shape)


def _strip_order(points: np.ndarray) -> np.ndarray:
    """Strip by strip from the left, each from the bottom: two clouds pair off in this order."""
    strips = points[:, 0].argsort(kind="stable").argsort() // np.ceil(np.sqrt(len(points)))
    return np.lexsort((points[:, 1], strips))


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
