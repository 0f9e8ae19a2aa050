"""Logarithms of combinatorial counts, for description lengths."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, spence

_EXACT_BELOW = 10_000


def log_choose(n: ArrayLike, k: ArrayLike) -> np.ndarray:
    n, k = np.asarray(n, float), np.asarray(k, float)
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def log_partitions(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The log of the number of ways to write each total as an unordered sum of at most `parts`."""
    parts = np.minimum(parts, total)
    small = total < _EXACT_BELOW
    few = ~small & (parts < total**0.25)
    many = ~small & ~few
    result = np.zeros(len(total))
    result[small] = _exact(total[small], parts[small])
    result[few] = log_choose(total[few] - 1, parts[few] - 1) - gammaln(parts[few] + 1)
    result[many] = _szekeres(total[many], parts[many])
    return result


def _exact(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """By the recurrence q(m, n) = q(m, n - 1) + q(m - n, n), for all m at once."""
    width = total.max(initial=0) + 1
    ways, result = np.zeros(2 * width), np.ones(len(total))
    ways[0], done = 1, 0
    for wanted in np.unique(parts):
        for n in range(done + 1, wanted + 1):
            strided = ways[: -(-width // n) * n].reshape(-1, n)
            np.cumsum(strided, axis=0, out=strided)
            ways[width:] = 0
        result[parts == wanted], done = ways[total[parts == wanted]], wanted
    return np.log(result)


def _szekeres(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Szekeres' asymptotic formula, where v solves v = u sqrt(Li2(1 - exp(-v)))."""
    u = parts / np.sqrt(total)
    v = u
    for _ in range(60):
        v = u * np.sqrt(spence(np.exp(-v)))
    factor = np.log(v / (2**1.5 * np.pi * u)) - np.log1p(-np.exp(-v) * (1 + u**2 / 2)) / 2
    return factor - np.log(total) + np.sqrt(total) * (2 * v / u - u * np.log1p(-np.exp(-v)))
