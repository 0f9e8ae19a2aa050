"""Holds the general blocks of a two-mode graph to one side each, while their number is cut."""

import numpy as np
from scipy import sparse

from sbmcd.cluster.quotient import quotient
from sbmcd.core.membership import renumber, strongest


def one_sided(
    links: sparse.csr_array, labels: np.ndarray, sides: np.ndarray, most: int, min_size: int = 1
) -> np.ndarray:
    """Splits the blocks by side, and keeps the largest few, among them each side's largest.

    Any other joins the one of its side whose edges lead most nearly where its own do.
    """
    cells, labels = np.unique(2 * labels + sides, return_inverse=True)
    side, sizes = cells % 2, np.bincount(labels)
    largest = np.array([np.argmax(sizes * (side == own)) for own in (0, 1)])[side]
    leads = largest == np.arange(len(cells))
    ranks = np.lexsort((-sizes, ~leads)).argsort()
    kept = leads | ((ranks < most) & (sizes >= min_size))
    between = quotient(links, labels)
    lengths = np.sqrt(np.maximum(between.power(2).sum(axis=1), 1e-9))
    # Only blocks of one side can link to the same block.
    alike = (between @ between.T @ sparse.diags_array(kept / lengths)).tocsr()
    alike.eliminate_zeros()
    nearest = np.where((nearest := strongest(alike)) < 0, largest, nearest)
    return renumber(np.where(kept, np.arange(len(cells)), nearest)[labels])
