"""Principal axes, singular vectors and a graph's leading eigenvectors."""

import operator

import numpy as np
from scipy import sparse

from sbmcd.compute.products import inner, product, scaled, single
from sbmcd.core.graph import Matrix

_FILTER_DEGREE = 6


def principal_axes(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The axes as columns, and the root mean square along each; widest first, none flat."""
    squares, axes = np.linalg.eigh(inner(points, points).astype(np.float64) / len(points))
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
        span = _orthonormal(span) if left else np.linalg.qr(span)[0]
    return span @ principal_axes(times(matrix, span) - mean @ span, most)[0]


def regularised(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Each arc over the roots of its ends' degrees plus the mean degree (Qin and Rohe 2013)."""
    extra = adjacency.sum() / adjacency.shape[0]
    return scaled(single(adjacency), *((adjacency.sum(axis=a) + extra) ** -0.5 for a in (1, 0)))


def eigenvectors(
    matrix: sparse.csr_array, most: int, rng: np.random.Generator, rounds: int = 4
) -> np.ndarray:
    """Of a symmetric matrix with a spectrum in [-1, 1], as columns, from the highest eigenvalue.

    Chebyshev-filtered subspace iteration (Zhou et al. 2006): each round damps all that lies below
    the lowest eigenvalue found so far. Unlike Lanczos' method, it takes a fixed time.
    """
    span = rng.standard_normal((matrix.shape[0], min(most, matrix.shape[0])), np.float32)
    for left in reversed(range(rounds + 1)):
        span = _orthonormal(span)
        image = product(matrix, span)
        values, turn = np.linalg.eigh(inner(span, image))
        if left:
            centre, radius = (values[0] - 1) / 2, (values[0] + 1) / 2
            before, span = span, (image - centre * span) / radius
            for _ in range(_FILTER_DEGREE - 1):
                image = product(matrix, span)
                image -= centre * span
                image *= 2 / radius
                image -= before
                before, span = span, image
    return span @ turn[:, ::-1]


def singular_vectors(matrix: sparse.csr_array, most: int, rng: np.random.Generator) -> np.ndarray:
    """Of a square matrix on top of its transpose: they tell apart nodes that link differently."""
    stacked = sparse.vstack([matrix, matrix.T], "csr")
    return leading_axes(stacked, np.zeros(matrix.shape[1], np.float32), most, rng, passes=12)


def _orthonormal(span: np.ndarray) -> np.ndarray:
    """Nearly orthonormal columns with the same span, at far less cost than QR."""
    exact = span.astype(np.float64)
    squares, turn = np.linalg.eigh(exact.T @ exact)
    return (exact @ (turn / np.sqrt(np.abs(squares) + 1e-14 * squares[-1] + 1e-300))).astype("f")
