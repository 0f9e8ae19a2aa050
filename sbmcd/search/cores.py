"""The finest level: tight groups inside looser communities, such as complexes and circles.

A few edges can seldom pay for the naming of such a group, and any graph has some by chance. So the
same search runs on a rewiring, and the groups are held to a false discovery rate against it.
"""

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from sbmcd.cluster.leiden import leiden
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.constants import CORE_DENSITY, CORE_SHARE, FALSE_CORES
from sbmcd.core.membership import one_hot
from sbmcd.search.nesting import inside, majorities


def find_cores(
    links: sparse.csr_array, labels: np.ndarray, min_size: int, rng: np.random.Generator
) -> sparse.csr_array:
    """Nodes x cores, the surest first."""
    parents, links = labels + 1, links.sign()
    sizes, degrees = np.bincount(parents), links.sum(axis=1)
    within = inside(links, parents, labels >= 0)
    loose = np.bincount(parents, within.sum(axis=1)) < CORE_DENSITY * sizes * (sizes - 1)
    within = inside(within, parents, loose[parents])
    if not within.nnz:
        return one_hot(np.full(len(labels), -1))
    found, gains, closed = _tight_groups(within, parents, degrees, min_size, rng)
    rewired = _rewired(within, parents, rng)
    _, decoys, closed_decoys = _tight_groups(rewired, parents, degrees, min_size, rng)
    order = np.flatnonzero(closed)[np.argsort(-gains[closed], kind="stable")]
    false = 1 + np.searchsorted(np.sort(-decoys[closed_decoys]), -gains[order], "right")
    passed = np.flatnonzero(false <= FALSE_CORES * np.arange(1, len(order) + 1))
    # A rate needs several discoveries, so a lone core must stand far above every decoy.
    lone = np.count_nonzero(gains[order] > decoys.max() + np.log(len(labels)))
    return one_hot(found)[:, order[: max(passed.max(initial=-1) + 1, lone)]]


def _tight_groups(
    within: sparse.csr_array,
    parents: np.ndarray,
    all_degrees: np.ndarray,
    min_size: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels under the constant Potts model, the nats that each group gains over the degrees in its
    community, and whether it can be a core: not tiny, leaky, or nearly that whole community."""
    graph = LinkGraph(within, np.ones((len(parents), 2)), 0.5)
    labels, degrees = leiden(graph, CORE_DENSITY * len(parents), rng), within.sum(axis=1)
    sizes, homes = np.bincount(labels), majorities(labels, parents)
    arcs = np.bincount(labels, inside(within, labels, degrees > 0).sum(axis=1))
    pairs = np.bincount(labels, degrees) ** 2 - np.bincount(labels, degrees**2)
    expected = pairs / np.maximum(np.bincount(parents, degrees)[homes], 1) + 1e-9
    fit = (arcs > expected) & (arcs >= CORE_SHARE * np.bincount(labels, all_degrees))
    fit &= (sizes >= max(min_size, 3)) & (sizes < 0.8 * np.bincount(parents)[homes])
    return labels, (arcs > expected) * (rel_entr(arcs, expected) - arcs + expected) / 2, fit


def _rewired(
    within: sparse.csr_array, parents: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """Pairs the ends of each community's edges at random. Loops and repeats are dropped."""
    ends = rng.permutation(within.indices)
    ends = ends[np.argsort(parents[ends], kind="stable")].reshape(-1, 2)
    ends = ends[ends[:, 0] != ends[:, 1]]
    edges = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), within.shape)
    return (edges + edges.T).sign().tocsr()
