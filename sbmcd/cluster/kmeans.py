"""k-means, and the geometry that it shares with others: means and nearest centres."""

import numpy as np

from sbmcd.compute.kernels import compiled
from sbmcd.compute.products import inner
from sbmcd.compute.threads import in_chunks
from sbmcd.core.membership import one_hot, renumber


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.sqrt(np.vecdot(points, points)), 1e-12)[:, None]


def means(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean and size; -1 is in none."""
    sizes = np.bincount(labels + 1)[1:].astype(np.float32)
    return inner(one_hot(labels).astype(np.float32), points) / sizes[:, None], sizes


def closeness(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Minus half the squared distance from each point to each centre, up to a term per point."""
    values = points @ centres.T
    values -= 0.5 * np.vecdot(centres, centres)
    return values


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each point's nearest centre."""
    return several_nearest(points, centres, 1)[:, 0].astype(np.int64)


def several_nearest(points: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """Points x count: each point's nearest centres, the nearest first."""
    found = np.zeros((len(points), min(count, len(centres))), np.int32)

    def among(rows: slice) -> None:
        _largest(closeness(points[rows], centres).astype(np.float32, copy=False), found[rows])

    in_chunks(among, len(points), len(centres))
    return found


@compiled(nogil=True)
def _largest(values: np.ndarray, found: np.ndarray) -> None:
    """The columns of each row's largest values, by insertion; the first wins a tie."""
    count = found.shape[1]
    top = np.empty(count, np.float32)
    for row in range(len(values)):
        top[:] = -np.inf
        bar = top[0]
        for column in range(values.shape[1]):
            value = values[row, column]
            if value <= bar:
                continue
            at = count - 1
            while at > 0 and top[at - 1] < value:
                top[at], found[row, at] = top[at - 1], found[row, at - 1]
                at -= 1
            top[at], found[row, at] = value, column
            bar = top[count - 1]


def extended(labels: np.ndarray, sample: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From the labels of a sample of these points, or of them all, the labels of all."""
    if len(sample) == len(points):
        return labels
    return renumber(nearest(points, means(sample, labels)[0]))


def k_means(points: np.ndarray, k: int, rng: np.random.Generator, steps: int = 10) -> np.ndarray:
    """Exactly k clusters from greedy k-means++ seeds, even if some points coincide."""
    squares = np.vecdot(points, points)
    seeds, distances = list[int](), np.full(len(points), 1e9, np.float32)
    for _ in range(k):
        odds = distances.astype(np.float64) + 1e-12
        odds[seeds] = 0
        tried = np.searchsorted(np.cumsum(odds), rng.random(3) * odds.sum() * (1 - 1e-12), "right")
        reached = squares + squares[tried, None] - 2 * (points[tried] @ points.T)
        best = reached.clip(0, distances, out=reached).sum(axis=1).argmin()
        seeds.append(tried[best])
        distances = reached[best]
    labels = nearest(points, points[seeds])
    labels[seeds] = np.arange(k)
    for _ in range(steps):
        moved = nearest(points, means(points, labels)[0])
        if np.array_equal(moved, labels) or np.count_nonzero(np.bincount(moved)) < k:
            break
        labels = moved
    return labels


def silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """Rousseeuw's mean silhouette on squared distances, which needs only each cluster's moments."""
    if labels.max() == 0:
        return 0.0
    squares, rows = (points**2).sum(axis=1, keepdims=True), np.arange(len(points))
    centres, sizes = means(points, labels)
    distances = squares + means(squares, labels)[0].T - 2 * points @ centres.T
    others = sizes[labels] - 1
    own = distances[rows, labels] * sizes[labels] / np.maximum(others, 1)
    distances[rows, labels] = np.inf
    other = distances.min(axis=1)
    return float(np.mean((others > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-6)))
