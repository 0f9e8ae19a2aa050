"""Gives a partition the user's groups. They come first in it, and then any new communities."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sbmcd.config.fit import Settings
from sbmcd.constants import CLAIM
from sbmcd.core.guide import Known
from sbmcd.core.membership import entry_rows, one_hot, renumber, strongest
from sbmcd.errors import InputError
from sbmcd.preprocess.preparation import Prepared
from sbmcd.search.nesting import majorities
from sbmcd.search.partition import Partition
from sbmcd.search.pool import Pool
from sbmcd.search.votes import likeliest_groups, stacked


def with_known(
    partition: Partition,
    prepared: Prepared,
    known: Known,
    settings: Settings,
    rng: np.random.Generator,
    keeps_borders: bool = False,
) -> Partition:
    """Unless it `keeps_borders`, each node of a community that a group claims is judged alone.

    For the stability, each search then tries on its own, with the known nodes resampled.
    """
    (nodes, whole), (main_nodes, main) = partition.whole, partition.searches[0]
    groups = known.groups
    links = None if whole.general else prepared.links
    points = partition.smoothed[1] if partition.smoothed else None
    pool = main.pool if main.divisible else Pool.of([[main.candidate(main.undivided)]])

    def spread_out(labels: np.ndarray) -> np.ndarray:
        """From the main search's nodes to all. The others keep the partition's communities."""
        everywhere = partition.labels.copy()
        everywhere[main_nodes] = everywhere.max() + 1 + labels
        return renumber(everywhere)

    def attempt(base: np.ndarray, among: np.ndarray, weights: np.ndarray) -> np.ndarray:
        partitions = [spread_out(pool.candidates[at].labels) for at in among]
        communities = stacked(partitions, pool.gains[among])
        voted = likeliest_groups(one_hot(groups, values=weights), communities, links, points)
        claimed = np.append(majorities(base, groups), -1)[base]
        voted = np.where((claimed >= 0) & (keeps_borders | (voted < 0)), claimed, voted)
        new = np.isin(base, _unclaimed(base, groups, settings))
        labels = np.where(groups >= 0, groups, np.where(new, len(known.names) + base, voted))
        return renumber(labels)

    labels = attempt(partition.labels, np.arange(len(pool)), np.ones(len(groups)))
    moved = partition.moved(labels, held=(groups >= 0) | (keeps_borders & (labels >= 0)))
    labels = moved if len(np.unique(moved[moved >= 0])) > labels.max() else labels
    if labels.max() + 1 < (settings.k or 0):
        raise InputError(f"Found no {settings.k:,} communities beside the known nodes. Lower --k.")

    answer, again = main.candidate(renumber(partition.labels[main_nodes] + 1)), []
    for search, at in enumerate(pool.extended(answer).votes(np.append(pool.gains, 1))[0][:, -1]):
        base = spread_out(pool.candidates[at].labels) if at < len(pool) else partition.labels
        other = attempt(base, np.flatnonzero(pool.owners == search), rng.gamma(1, size=len(groups)))
        again.append([whole.candidate(renumber(other[nodes] + 1))])
    whole.chosen_from, whole.view, whole.doubt = Pool.of(again), main.view, main.doubt
    return replace(partition, labels=labels, searches=[partition.whole])


def _unclaimed(labels: np.ndarray, groups: np.ndarray, settings: Settings) -> np.ndarray:
    """The communities that stay as new ones: as many as --k leaves room for, else those that no
    group claims. A group's few strays claim nothing."""
    sizes = np.bincount(labels + 1)[1:]
    counts = sparse.csr_array(one_hot(groups).T @ one_hot(labels))
    rows, densities = entry_rows(counts), counts.data / sizes[counts.indices]
    at_home = counts.indices == strongest(counts)[rows]
    claims = np.zeros(len(sizes))
    relative = densities / np.bincount(rows, densities * at_home)[rows]
    np.maximum.at(claims, counts.indices, relative)
    room = (settings.k or settings.max_k or len(labels)) - groups.max() - 1
    ranked = np.lexsort((-sizes, claims * (claims > CLAIM)))[:room]
    return ranked if settings.k else ranked[claims[ranked] <= CLAIM]
