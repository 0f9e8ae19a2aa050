"""Leiden search (Traag, Waltman and van Eck 2019) on the planted-partition block model.

With one rate inside communities and one between them, the degree-corrected likelihood is, up
to constants, the weight inside communities minus `resolution` times what the degrees alone
would put there (Newman 2016):

    sum over communities c of  inside(c) - resolution * out(c) * in(c) / total
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.cluster.quotient import quotient
from sbmcd.compute.kernels import compiled
from sbmcd.compute.products import csr_arrays
from sbmcd.core.membership import renumber

_MOST_SWEEPS = 100
_MARGIN = 1e-6
"""A move must gain more than float32 can get wrong."""
_SHUFFLED_RUNS = 20_000
"""More nodes than this are visited in runs of consecutive ones, which the cache serves."""


@dataclass(frozen=True)
class LinkGraph:
    """Links without direction, and each node's outgoing and incoming weight."""

    links: sparse.csr_array
    degrees: np.ndarray
    """Nodes x 2."""
    share: float
    """The links' weight over that of A + A'. An undirected A serves as it is, at a half."""

    @classmethod
    def of(cls, adjacency: sparse.csr_array, directed: bool) -> Self:
        sent = adjacency.sum(axis=1)
        if not directed:
            return cls(adjacency, np.column_stack([sent, sent]), 0.5)
        links = (adjacency + adjacency.T).tocsr()
        return cls(links, np.column_stack([sent, adjacency.sum(axis=0)]), 1.0)

    @classmethod
    def of_each(cls, within: sparse.csr_array, groups: np.ndarray) -> Self:
        """Of the links inside groups. A price of 1/2 gives each group a null model of its own."""
        weights = within.sum(axis=1)
        degrees = weights / np.sqrt(np.maximum(np.bincount(groups, weights), 1e-9))[groups]
        return cls(within, np.column_stack([degrees] * 2), 0.5)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return *csr_arrays(self.links, np.float64), np.require(self.degrees, np.float64, "C")

    @cached_property
    def linked(self) -> np.ndarray:
        """Which nodes have a link."""
        return np.diff(self.links.indptr) > 0

    @cached_property
    def weight(self) -> float:
        """Of all links, each counted once."""
        return float(self.links.sum() / 2)

    def __len__(self) -> int:
        return len(self.degrees)

    def price(self, resolution: float) -> float:
        """What a unit of out(c) * in(c) costs, in the links' weight."""
        return self.share * resolution / self.degrees[:, 0].sum()

    def totals(self, groups: np.ndarray, k: int = 0) -> np.ndarray:
        return np.column_stack([np.bincount(groups, each, k) for each in self.degrees.T])

    def without_loops(self) -> Self:
        return self.merged(np.arange(len(self)))

    def merged(self, groups: np.ndarray) -> Self:
        """One node per group; links inside a group vanish, its degrees remain."""
        links = quotient(self.links, groups, loops=False)
        return type(self)(links, self.totals(groups), self.share)


def leiden(
    graph: LinkGraph,
    resolution: float,
    rng: np.random.Generator,
    rounds: int = 2,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Labels from 0 that locally maximise the objective. Each community is connected.

    The graph has no loops.
    """
    price, labels = graph.price(resolution), np.arange(len(graph)) if start is None else start
    for _ in range(rounds):
        level = graph
        home: np.ndarray = np.arange(len(graph))
        while True:
            order = visiting_order(len(level), rng)
            labels = moved(level, labels, order, price)
            parts, cells = np.arange(len(level), dtype=np.int32), _cells(level.degrees)
            _split(*level.arrays, labels.astype(np.int32), order, price, parts, cells)
            parts = renumber(parts)
            if parts.max() + 1 == len(level):
                break
            coarse = np.empty(parts.max() + 1, np.int64)
            coarse[parts] = labels
            level, home, labels = level.merged(parts), parts[home], coarse
        labels = home
    return labels


def visiting_order(nodes: int, rng: np.random.Generator) -> np.ndarray:
    run = 1 + nodes // _SHUFFLED_RUNS
    order = (run * rng.permutation(-(-nodes // run))[:, None] + np.arange(run)).ravel()
    return order[order < nodes]


def moved(
    graph: LinkGraph, labels: np.ndarray, order: np.ndarray, price: float, settled: float = 1e-3
) -> np.ndarray:
    """Moves nodes to their best community, or to an empty one, until only `settled` do."""
    n, labels = len(labels), labels.astype(np.int32)
    cells = _cells(graph.totals(labels, n))
    sizes = np.bincount(labels, minlength=n).astype(np.int32)
    empty, awake = np.argsort(sizes > 0, kind="stable"), np.ones(n, bool)
    for _ in range(_MOST_SWEEPS):
        spare = n - np.count_nonzero(sizes)
        state = labels, cells, sizes, empty, spare, awake
        if _move(*graph.arrays, order, price, *state) <= settled * n:
            break
    return renumber(labels)


def _cells(totals: np.ndarray) -> np.ndarray:
    """Each group's outgoing and incoming weight, and a node's links to it, on one cache line."""
    cells = np.zeros((len(totals), 4), np.float32)
    cells[:, :2] = totals
    return cells


@compiled(nogil=True, inline="always")
def _gain(degrees: np.ndarray, node: int, cells: np.ndarray, group: int, price: float) -> float:
    expected = degrees[node, 0] * cells[group, 1] + degrees[node, 1] * cells[group, 0]
    return cells[group, 2] - price * expected


@compiled(nogil=True, inline="always")
def _add(degrees: np.ndarray, node: int, cells: np.ndarray, group: int, sign: float) -> None:
    cells[group, 0] += sign * degrees[node, 0]
    cells[group, 1] += sign * degrees[node, 1]


@compiled(nogil=True)
def _move(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    price: float,
    labels: np.ndarray,
    cells: np.ndarray,
    sizes: np.ndarray,
    empty: np.ndarray,
    spare: int,
    awake: np.ndarray,
) -> int:
    """One sweep over the nodes whose neighbours have moved. Gives the number of moves."""
    touched, moves = np.empty(len(labels), np.int32), 0
    for node in order:
        if not awake[node]:
            continue
        awake[node], count = False, 0
        for arc in range(starts[node], starts[node + 1]):
            group = touched[count] = labels[neighbours[arc]]
            count += cells[group, 2] == 0
            cells[group, 2] += weights[arc]
        old = best = labels[node]
        # The node's own degrees are in its group's totals, and must not count against it.
        own = 2 * price * degrees[node, 0] * degrees[node, 1]
        top = _gain(degrees, node, cells, old, price) + own
        top += _MARGIN * (abs(cells[old, 2]) + own)
        for i in range(count):
            group = touched[i]
            gain = _gain(degrees, node, cells, group, price)
            cells[group, 2] = 0
            if gain > top:
                best, top = group, gain
        if top < 0 and sizes[old] > 1:
            spare -= 1
            best = empty[spare]
        if best == old:
            continue
        labels[node], moves = best, moves + 1
        _add(degrees, node, cells, old, -1.0)
        _add(degrees, node, cells, best, 1.0)
        sizes[old] -= 1
        sizes[best] += 1
        if sizes[old] == 0:
            empty[spare] = old
            spare += 1
        for arc in range(starts[node], starts[node + 1]):
            awake[neighbours[arc]] |= labels[neighbours[arc]] != best
    return moves


@compiled(nogil=True)
def _split(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    price: float,
    parts: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Grows connected parts inside each community; they become the next level's nodes."""
    touched, joined = np.empty(len(labels), np.int32), np.zeros(len(labels), np.bool_)
    for node in order:
        if joined[node]:
            continue
        count = 0
        for arc in range(starts[node], starts[node + 1]):
            if labels[neighbours[arc]] == labels[node]:
                part = touched[count] = parts[neighbours[arc]]
                count += cells[part, 2] == 0
                cells[part, 2] += weights[arc]
        best, top = node, 0.0
        for i in range(count):
            part = touched[i]
            gain = _gain(degrees, node, cells, part, price)
            cells[part, 2] = 0
            if gain > top:
                best, top = part, gain
        if best != node:
            parts[node], joined[best] = best, True
            _add(degrees, node, cells, best, 1.0)
