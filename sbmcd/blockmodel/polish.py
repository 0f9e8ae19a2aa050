"""Merges and node moves under a block model with a rate per community and one between them."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import rel_entr

from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network
from sbmcd.core.membership import renumber

_MERGED_PER_ROUND = 0.08
_STALLED = 1 / 16
"""A round makes at least this share of its merges, even if a hub must be in all of them."""


def merges(
    counts: Counts, fewest: int = 1, unlinked: bool = False
) -> Iterator[tuple[np.ndarray, Counts]]:
    """Ever coarser groupings of the communities, those that lose least likelihood first.

    It ends at `fewest`, or when no two are linked unless `unlinked` lets those merge too.
    """
    groups = np.arange(len(counts))
    yield groups, counts
    while len(counts) > fewest:
        wanted = min(1 + int(_MERGED_PER_ROUND * len(counts)), len(counts) - fewest)
        first, second = _cheapest_pairs(counts, unlinked, 2 * wanted)
        if not len(first):
            return
        step = _joined(first, second, len(counts), wanted)
        groups, counts = step[groups], counts.merged(step)
        yield groups, counts


def _joined(first: np.ndarray, second: np.ndarray, k: int, wanted: int) -> np.ndarray:
    """The groups of k communities after merging up to `wanted` pairs that share no end."""
    groups, taken = np.arange(k), set[int]()
    for pair in zip(first.tolist(), second.tolist(), strict=True):
        if taken.isdisjoint(pair) and len(taken) < 2 * wanted:
            taken.update(pair)
            groups[pair[1]] = pair[0]
    least = min(int(_STALLED * wanted), len(first))
    if len(taken) >= 2 * least:
        return renumber(groups)
    joins = sparse.coo_array((np.ones(least), (first[:least], second[:least])), (k, k))
    return connected_components(joins, directed=False)[1]


def _cheapest_pairs(counts: Counts, unlinked: bool, most: int) -> tuple[np.ndarray, np.ndarray]:
    if counts.directed:
        first, second, between = Counts.of((counts.arcs + counts.arcs.T).tocsr(), False).links
    else:
        first, second, each_way = counts.links
        between = 2 * each_way
    if unlinked:
        order = np.argsort(counts.sent + counts.received, kind="stable")
        first, second = np.r_[first, order[:-1]], np.r_[second, order[1:]]
        between = np.r_[between, np.zeros(len(order) - 1)]
    sent, received, inside = counts.sent, counts.received, counts.inside
    across = (sent[first] * received[second] + sent[second] * received[first]) / counts.total
    alone = rel_entr(inside, counts.expected)
    joined = inside[first] + inside[second] + between
    together = rel_entr(joined, counts.expected[first] + counts.expected[second] + across)
    outer, room = counts.total - inside.sum(), counts.total - counts.expected.sum()
    rest = rel_entr(np.maximum(outer - between, 0), np.maximum(room - across, 1e-9))
    loss = alone[first] + alone[second] - together - rest
    order = np.argpartition(loss, most)[:most] if len(loss) > most else np.arange(len(loss))
    order = order[np.lexsort((order, loss[order]))]
    return first[order], second[order]


def move_nodes(network: Network, labels: np.ndarray, counts: Counts) -> np.ndarray:
    """One sweep that puts each node in the likeliest of its own and its neighbours' communities."""
    outer = counts.outer_rate
    inner = np.maximum((counts.inside + 0.5) / (counts.expected + 0.5 / max(outer, 1)), outer)
    prices = np.column_stack([counts.received, counts.sent]) * (inner - outer)[:, None]
    prices *= network.price(1.0)
    labels = labels.astype(np.int32)
    _sweep(*network.arrays, labels, np.log(inner / outer), prices, np.log(counts.sizes))
    return renumber(labels)


@njit(cache=True, nogil=True)
def _sweep(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    labels: np.ndarray,
    rewards: np.ndarray,
    prices: np.ndarray,
    prior: np.ndarray,
) -> None:
    pull = np.zeros(len(prior))
    for node in range(len(labels)):
        for arc in range(starts[node], starts[node + 1]):
            pull[labels[neighbours[arc]]] += weights[arc]
        best, top = labels[node], -np.inf
        for arc in range(starts[node], starts[node + 1]):
            group = labels[neighbours[arc]]
            if pull[group]:
                price = degrees[node, 0] * prices[group, 0] + degrees[node, 1] * prices[group, 1]
                gain = pull[group] * rewards[group] - price + prior[group]
                pull[group] = 0
                if gain > top:
                    best, top = group, gain
        labels[node] = best
