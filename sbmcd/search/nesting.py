"""Makes one partition nest in another. Every node has a parent; other labels may be -1."""

import numpy as np
from scipy import sparse

from sbmcd.core.membership import entry_rows, renumber, strongest
from sbmcd.model.columns import spread


def majorities(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each community, the other partition's community that holds most of it, or -1."""
    both = (labels >= 0) & (others >= 0)
    shape = labels.max() + 1, max(others.max() + 1, 1)
    return strongest(sparse.csr_array((np.ones(both.sum()), (labels[both], others[both])), shape))


def coarsened(children: np.ndarray, proposal: np.ndarray) -> np.ndarray:
    """Each child goes whole to where the proposal has most of it."""
    return renumber(majorities(children, proposal)[children])


def crossed(parents: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The nodes that share a community in both partitions, in the order of the parents."""
    return np.unique(parents.astype(np.int64) * (others.max() + 1) + others, return_inverse=True)[1]


def refined(parents: np.ndarray, proposal: np.ndarray) -> np.ndarray:
    """Each proposed community keeps its nodes in the parent that has most. The others get -1.

    A parent that is left with no child becomes its own.
    """
    labels = np.where(majorities(proposal, parents)[proposal] == parents, proposal, -1)
    childless = np.bincount(parents, labels >= 0) == 0
    return renumber(np.where(childless[parents], proposal.max() + 1 + parents, labels))


def completed(
    parents: np.ndarray, labels: np.ndarray, links: sparse.csr_array, min_size: int = 1
) -> np.ndarray:
    """Ends the communities that are too small, and gives every node a community of its parent:
    that of its neighbours, or else the largest."""
    labels = np.where(np.bincount(labels + 1)[labels + 1] < min_size, -1, labels)
    if labels.min() >= 0:
        return labels
    labels = spread(inside(links, parents, labels < 0), labels)
    largest = majorities(parents, labels)[parents]
    return np.where(labels >= 0, labels, np.where(largest < 0, labels.max() + 1 + parents, largest))


def inside(links: sparse.csr_array, groups: np.ndarray, nodes: np.ndarray) -> sparse.csr_array:
    """The links from the marked nodes to others of their group."""
    rows = links[marked := np.flatnonzero(nodes)]
    kept = groups[marked][entry_rows(rows)] == groups[rows.indices]
    starts = np.zeros(len(groups) + 1, links.indptr.dtype)
    starts[marked + 1] = np.diff(np.append(0, np.cumsum(kept))[rows.indptr])
    np.cumsum(starts, out=starts)
    return sparse.csr_array((rows.data[kept], rows.indices[kept], starts), links.shape)
