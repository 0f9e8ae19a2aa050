"""Merges communities under a block model with a rate per community and one between them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import rel_entr

from sbmcd.core.membership import renumber
from sbmcd.model.blocks import BlockCounts

_MERGED_PER_ROUND = 0.08
_STALLED = 1 / 16
"""A round makes at least this share of its merges, even if a hub must be in all of them."""


def merged_to(counts: BlockCounts, k: int, unlinked: bool = False) -> np.ndarray:
    """Each community's group among k. The merges that lose least likelihood come first.

    More than k remain once no two are linked, unless `unlinked` lets those merge too.
    """
    groups = np.arange(len(counts))
    while len(counts) > k:
        wanted = min(1 + int(_MERGED_PER_ROUND * len(counts)), len(counts) - k)
        first, second = _cheapest_pairs(counts, unlinked, 2 * wanted)
        if not len(first):
            break
        step = _joined(first, second, len(counts), wanted)
        groups, counts = step[groups], counts.merged(step)
    return groups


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


def _cheapest_pairs(
    counts: BlockCounts, unlinked: bool, most: int
) -> tuple[np.ndarray, np.ndarray]:
    if counts.directed:
        first, second, between = BlockCounts((counts.arcs + counts.arcs.T).tocsr(), False).links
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
