"""How well two covers agree. A cover is a sparse nodes x communities matrix; values are ignored."""

import numpy as np
from scipy import sparse
from scipy.special import entr

from sbmcd.core.observer import SILENT, Observer
from sbmcd.metrics.pairs import pair_table


def cover_scores(
    a: sparse.csr_array, b: sparse.csr_array, observer: Observer = SILENT
) -> dict[str, float]:
    """Overlapping NMI, pairwise F1 and the omega index (Collins and Dent 1988)."""
    table = pair_table(_indicator(a), _indicator(b), observer)
    positives = table[1:].sum() + table[:, 1:].sum()
    share = table / max(table.sum(), 1)
    side = min(table.shape)
    chance = share.sum(axis=1)[:side] @ share.sum(axis=0)[:side]
    same = np.trace(table) == table.sum()
    return {
        "onmi": onmi(a, b),
        "pairwise_f1": float(2 * table[1:, 1:].sum() / positives) if positives else 1.0,
        "omega": 1.0 if same else float((np.trace(share) - chance) / (1 - chance)),
    }


def onmi(a: sparse.csr_array, b: sparse.csr_array) -> float:
    """Overlapping NMI with max normalisation (McDaid, Greene and Hurley 2011).

    Each community is matched to the one of the other cover that tells most about it, among those
    that agree with it more than they differ. Two disjoint communities can pass that test only if
    they hold over half the nodes together, so most pairs need no look.
    """
    a, b = _indicator(a), _indicator(b)
    n = a.shape[0]
    size_a, size_b = a.sum(axis=0), b.sum(axis=0)
    entropy_a, entropy_b = (entr(size / n) + entr(1 - size / n) for size in (size_a, size_b))
    most = max(entropy_a.sum(), entropy_b.sum())
    if most == 0:
        return float(size_a.any() == size_b.any())

    shared = (a.T @ b).tocsr()
    large = _outer(size_a > n / 4, size_b > 0) + _outer(size_a > 0, size_b > n / 4)
    pairs = (2 * shared + large).tocoo()  # The odd part only keeps disjoint pairs stored.
    i, j, both = pairs.row, pairs.col, pairs.data // 2
    agree = entr(both / n) + entr((n - size_a[i] - size_b[j] + both) / n)
    differ = entr((size_a[i] - both) / n) + entr((size_b[j] - both) / n)
    mutual = np.where(agree >= differ, entropy_a[i] + entropy_b[j] - agree - differ, 0)
    best_a, best_b = np.zeros(len(size_a)), np.zeros(len(size_b))
    np.maximum.at(best_a, i, mutual)
    np.maximum.at(best_b, j, mutual)
    return min(float((best_a.sum() + best_b.sum()) / (2 * most)), 1.0)


def _indicator(cover: sparse.csr_array) -> sparse.csr_array:
    ones = np.ones(cover.nnz, np.int64)
    return sparse.csr_array((ones, cover.indices, cover.indptr), shape=cover.shape)


def _outer(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(rows[:, None]) @ sparse.csr_array(columns[None, :])
