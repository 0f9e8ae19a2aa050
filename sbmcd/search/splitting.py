"""Splits communities where the search's levels end, each as a graph of its own."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from sbmcd.cluster.leiden import leiden
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.core.membership import renumber
from sbmcd.search.nesting import completed, inside, majorities


def split(
    links: sparse.csr_array,
    parents: np.ndarray,
    chosen: np.ndarray,
    min_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Leiden's parts of the communities of the marked nodes. Some may stay whole."""
    within = inside(links, parents, chosen)
    linked = np.diff(within.indptr) > 0
    labels = np.where(chosen, -1, parents)
    if linked.any():
        graph = LinkGraph.of_each(within[linked][:, linked], renumber(parents[linked]))
        resolution = graph.degrees[:, 0].sum()
        labels[linked] = parents.max() + 1 + leiden(graph, resolution, rng, rounds=1)
    return renumber(completed(parents, labels, links, min_size))


def cut_evenly(
    links: sparse.csr_array, parents: np.ndarray, labels: np.ndarray, max_size: int
) -> np.ndarray:
    """Cuts each parent that is too large and still whole, as a clique or a star is, into equal
    runs of an order that keeps neighbours close."""
    sizes = np.bincount(parents)
    whole = np.bincount(labels)[majorities(parents, labels)] == sizes
    if not (stuck := (whole & (sizes > max_size))[parents]).any():
        return labels
    order = reverse_cuthill_mckee(inside(links, parents, stuck), symmetric_mode=True)
    order = order[stuck[order]]
    order = order[np.argsort(parents[order], kind="stable")]
    own = parents[order]
    places, parts = np.arange(len(order)) - np.searchsorted(own, own), -(-sizes[own] // max_size)
    labels = labels.copy()
    labels[order] = labels.max() + 1 + np.searchsorted(own, own) + places * parts // sizes[own]
    return renumber(labels)
