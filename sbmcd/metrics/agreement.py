"""How well two partitions agree. Labels are integers, and -1 is a group like any other."""

import numpy as np
from scipy import sparse
from scipy.special import entr, gammaln

from sbmcd.core.membership import renumber


def as_groups(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    if (
        len(labels)
        and labels.dtype.kind == "i"
        and -1 <= labels.min() <= labels.max() < len(labels)
    ):
        return renumber(labels.astype(np.int64) + 1)
    return np.unique(labels, return_inverse=True)[1]


def nmi(a: np.ndarray, b: np.ndarray) -> float:
    """Mutual information over the arithmetic mean of the two entropies."""
    mutual, entropy = _information(_contingency(a, b))
    return min(mutual / entropy, 1.0) if entropy else 1.0


def partition_scores(a: np.ndarray, b: np.ndarray) -> dict[str, float]:
    """NMI, adjusted mutual information, adjusted Rand index and pairwise F1."""
    table = _contingency(a, b)
    if table.nnz == table.shape[0] == table.shape[1]:
        return {"nmi": 1.0, "ami": 1.0, "ari": 1.0, "pairwise_f1": 1.0}
    sizes_a, sizes_b = table.sum(axis=1), table.sum(axis=0)
    mutual, entropy = _information(table)
    chance = _expected_information(sizes_a, sizes_b)
    both, in_a, in_b = _pairs(table)
    pairs = len(a) * (len(a) - 1) // 2
    return {
        "nmi": mutual / entropy,
        "ami": (mutual - chance) / (entropy - chance),
        "ari": 2 * (both * pairs - in_a * in_b) / ((in_a + in_b) * pairs - 2 * in_a * in_b),
        "pairwise_f1": 2 * both / (in_a + in_b),
    }


def _contingency(a: np.ndarray, b: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(a), np.int64), (as_groups(a), as_groups(b))))


def _pairs(table: sparse.csr_array) -> list[int]:
    """How many pairs share a group in both partitions, in the first, and in the second."""
    groups = table.data, table.sum(axis=1), table.sum(axis=0)
    return [int(sizes @ (sizes - 1)) // 2 for sizes in groups]


def _information(table: sparse.csr_array) -> tuple[float, float]:
    """The mutual information and the mean entropy, in nats."""
    a, b, joint = (
        float(entr(counts / counts.sum()).sum())
        for counts in (table.sum(axis=1), table.sum(axis=0), table.data)
    )
    return max(a + b - joint, 0.0), (a + b) / 2


def _expected_information(sizes_a: np.ndarray, sizes_b: np.ndarray) -> float:
    """The mean mutual information over all shuffles (Vinh, Epps and Bailey 2010).

    A cell's count is hypergeometric and depends on its two group sizes alone. There are fewer than
    sqrt(2n) distinct sizes, and counts over seven deviations from the mean add nothing.
    """
    n = int(sizes_a.sum())
    log_factorial = gammaln(np.arange(n + 1) + 1)
    sizes, repeats = np.unique(sizes_b, return_counts=True)
    total = 0.0
    for a, times in zip(*np.unique(sizes_a, return_counts=True), strict=True):
        mean = a * sizes / n
        reach = 7 * np.sqrt(mean) + 8
        low = np.maximum(np.maximum(a + sizes - n, 1), (mean - reach).astype(int))
        high = np.minimum(np.minimum(a, sizes), (mean + reach).astype(int))
        lengths = high - low + 1
        b = np.repeat(sizes, lengths)
        count = np.arange(len(b)) + np.repeat(high + 1 - np.cumsum(lengths), lengths)
        margins = log_factorial[[a, n - a]].sum() + log_factorial[sizes] + log_factorial[n - sizes]
        log_chance = np.repeat(margins - log_factorial[n] + np.log(repeats), lengths)
        for cell in (count, a - count, b - count, n - a - b + count):
            log_chance -= log_factorial[cell]
        total += times * np.sum(np.exp(log_chance) * count * np.log(count * (n / a) / b))
    return float(total / n)
