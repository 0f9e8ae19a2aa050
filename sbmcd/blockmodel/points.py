"""Geometry shared by the starts that cluster points: axes, means and k-means."""

import operator

import numpy as np
from scipy import sparse

from sbmcd.compute.products import inner, product
from sbmcd.compute.threads import in_chunks
from sbmcd.core.graph import Matrix
from sbmcd.core.membership import one_hot, renumber

_ROUNDNESS = 0.3


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.sqrt(np.vecdot(points, points)), 1e-12)[:, None]


def principal_axes(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The axes as columns, and the root mean square along each; widest first, none flat."""
    squares, axes = np.linalg.eigh((points.T @ points).astype(np.float64) / len(points))
    kept = np.flatnonzero(squares > max(1e-5 * squares[-1], 1e-12))[::-1][:most]
    return axes[:, kept].astype(np.float32), np.sqrt(squares[kept]).astype(np.float32)


def leading_axes(
    matrix: Matrix, mean: np.ndarray, most: int, rng: np.random.Generator, passes: int = 4
) -> np.ndarray:
    """The leading right singular vectors of matrix - mean, as columns (Halko et al. 2011)."""
    if sparse.issparse(matrix) and matrix.nnz > 0.08 * matrix.shape[0] * matrix.shape[1]:
        matrix = matrix.toarray()
    times = product if sparse.issparse(matrix) else operator.matmul
    width, transposed = matrix.shape[1], matrix.T.tocsr() if sparse.issparse(matrix) else matrix.T
    span = rng.standard_normal((width, min(most + 16, width)), np.float32)
    for left in reversed(range(passes)):
        projected = times(matrix, span) - mean @ span
        span = times(transposed, projected) - np.outer(mean, projected.sum(axis=0))
        span = _spread_out(span) if left else np.linalg.qr(span)[0]
    return span @ principal_axes(times(matrix, span) - mean @ span, most)[0]


def _spread_out(span: np.ndarray) -> np.ndarray:
    """Nearly orthonormal columns with the same span, at far less cost than QR."""
    exact = span.astype(np.float64)
    squares, turn = np.linalg.eigh(exact.T @ exact)
    return (exact @ (turn / np.sqrt(np.abs(squares) + 1e-14 * squares[-1] + 1e-300))).astype("f")


def means(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean and size; -1 is in none."""
    sizes = np.bincount(labels + 1)[1:].astype(np.float32)
    return inner(one_hot(labels).astype(np.float32), points) / sizes[:, None], sizes


def closeness(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Minus half the squared distance from each point to each centre, up to a term per point."""
    return points @ centres.T - 0.5 * (centres**2).sum(axis=1)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each point's nearest centre."""

    def among(rows: slice) -> np.ndarray:
        return closeness(points[rows], centres).argmax(axis=1)

    return np.concatenate(in_chunks(among, len(points), len(centres)))


def extended(labels: np.ndarray, sample: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From the labels of a sample, those of these points."""
    return renumber(nearest(points, means(sample, labels)[0]))


def cluster_logits(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets of the log odds under Gaussians that share a covariance.

    That is shrunk towards a round one, and the odds are softened in many dimensions.
    """
    centres, d = means(points, labels)[0], points.shape[1]
    residuals = points - centres[labels]
    within = inner(residuals, residuals) / len(points)
    spread = np.trace(within)
    slopes = np.linalg.solve(within + (_ROUNDNESS * spread / d + 1e-9) * np.eye(d), centres.T)
    sharpness = min(d, 6) / max(spread, 0.05)
    slopes *= sharpness * (centres**2).sum() / max((centres.T * slopes).sum(), 1e-12)
    return slopes, -0.5 * (centres.T * slopes).sum(axis=0)


def lloyd(points: np.ndarray, labels: np.ndarray, steps: int) -> np.ndarray:
    """Steps of k-means, ending before one that would empty a cluster."""
    for _ in range(steps):
        moved = closeness(points, means(points, labels)[0]).argmax(axis=1)
        if np.array_equal(moved, labels) or np.count_nonzero(np.bincount(moved)) <= labels.max():
            break
        labels = moved
    return labels


def ward(points: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Merges clusters down to k, each time the two that add least to the squared error."""
    centres, sizes = means(points, labels)
    groups = np.arange(len(sizes))
    for _ in range(len(sizes) - k):
        distances = (centres**2).sum(axis=1)[:, None] - 2 * closeness(centres, centres)
        costs = distances * np.outer(sizes, sizes) / (sizes[:, None] + sizes)
        costs[np.tril_indices_from(costs)] = np.inf
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        centres[kept] += (centres[gone] - centres[kept]) * sizes[gone] / (sizes[kept] + sizes[gone])
        sizes[kept] += sizes[gone]
        centres, sizes = np.delete(centres, gone, axis=0), np.delete(sizes, gone)
        groups = renumber(np.where(groups == gone, kept, groups))
    return groups[labels]


def k_means(points: np.ndarray, k: int, rng: np.random.Generator, steps: int = 20) -> np.ndarray:
    """Exactly k clusters from greedy k-means++ seeds, even if some points coincide."""
    squares = (points**2).sum(axis=1)
    seeds, distances = list[int](), np.full(len(points), 1e9)
    for _ in range(k):
        odds = distances + 1e-12
        odds[seeds] = 0
        tried = np.searchsorted(np.cumsum(odds), rng.random(3) * odds.sum() * (1 - 1e-12), "right")
        reached = np.clip(
            squares[:, None] - 2 * closeness(points, points[tried]), 0, distances[:, None]
        )
        best = reached.sum(axis=0).argmin()
        seeds.append(tried[best])
        distances = reached[:, best]
    labels = closeness(points, points[seeds]).argmax(axis=1)
    labels[seeds] = np.arange(k)
    return lloyd(points, renumber(labels), steps)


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
