"""Leiden search (Traag, Waltman and van Eck 2019) on the planted-partition block model.

With one rate inside communities and one between them, the degree-corrected likelihood is, up
to constants, the weight inside communities minus `resolution` times what the degrees alone
would put there (Newman 2016):

    sum over communities c of  inside(c) - resolution * out(c) * in(c) / total
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from sbmcd.core.membership import renumber


@dataclass(frozen=True)
class Network:
    """Links without direction, and each node's outgoing and incoming weight (nodes x 2)."""

    starts: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray

    @classmethod
    def of(cls, adjacency: sparse.csr_array) -> Self:
        links = (adjacency + adjacency.T).tocsr()
        degrees = np.column_stack([adjacency.sum(axis=1), adjacency.sum(axis=0)])
        return cls(
            links.indptr.astype(np.int64),
            links.indices.astype(np.int32),
            links.data.astype(np.float64),
            degrees.astype(np.float64),
        )

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.starts, self.neighbours, self.weights, self.degrees

    def __len__(self) -> int:
        return len(self.degrees)

    def merged(self, groups: np.ndarray) -> Self:
        """One node per group; links inside a group vanish, its degrees remain."""
        order = np.argsort(groups, kind="stable")
        return type(self)(*_merge(*self.arrays, groups, order))


def leiden(
    network: Network,
    resolution: float,
    rng: np.random.Generator,
    start: np.ndarray | None = None,
    rounds: int = 2,
) -> np.ndarray:
    """Labels from 0 that locally maximise the objective. Each community is connected."""
    price = resolution / network.degrees[:, 0].sum()
    labels = np.arange(len(network)) if start is None else start
    for _ in range(rounds):
        level, home, labels = network, np.arange(len(network)), renumber(labels)
        while True:
            order = rng.permutation(len(level))
            _move(*level.arrays, labels, order, price)
            parts = renumber(_split(*level.arrays, labels, order, price))
            if parts.max() + 1 == len(level):
                break
            coarse = np.empty(parts.max() + 1, np.int64)
            coarse[parts] = renumber(labels)
            level, home, labels = level.merged(parts), parts[home], renumber(coarse)
        labels = home
    return labels


@njit(cache=True, nogil=True, inline="always")
def _expected(degrees: np.ndarray, node: int, totals: np.ndarray, group: int) -> float:
    return degrees[node, 0] * totals[group, 1] + degrees[node, 1] * totals[group, 0]


@njit(cache=True, nogil=True, inline="always")
def _add(degrees: np.ndarray, node: int, totals: np.ndarray, group: int, sign: float) -> None:
    totals[group, 0] += sign * degrees[node, 0]
    totals[group, 1] += sign * degrees[node, 1]


@njit(cache=True, nogil=True)
def _move(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    price: float,
) -> None:
    """Move nodes to their best community, or to an empty one, until none gains."""
    n = len(labels)
    totals, sizes = np.zeros((n, 2)), np.zeros(n, np.int64)
    for node in range(n):
        _add(degrees, node, totals, labels[node], 1.0)
        sizes[labels[node]] += 1
    empty, spare = np.zeros(n, np.int64), 0
    for group in range(n):
        if sizes[group] == 0:
            empty[spare] = group
            spare += 1
    pull, touched = np.zeros(n), np.zeros(n, np.int64)
    queue, resting, head, waiting = order.copy(), np.zeros(n, np.bool_), 0, n
    while waiting:
        node = queue[head]
        head, waiting, resting[node] = (head + 1) % n, waiting - 1, True
        count = 0
        for arc in range(starts[node], starts[node + 1]):
            group = labels[neighbours[arc]]
            if pull[group] == 0:
                touched[count] = group
                count += 1
            pull[group] += weights[arc]
        old = best = labels[node]
        _add(degrees, node, totals, old, -1.0)
        sizes[old] -= 1
        margin = 1e-10 * (degrees[node, 0] + degrees[node, 1])
        top = pull[old] - price * _expected(degrees, node, totals, old) + margin
        for i in range(count):
            group = touched[i]
            gain = pull[group] - price * _expected(degrees, node, totals, group)
            pull[group] = 0
            if gain > top:
                best, top = group, gain
        if top < 0 and sizes[old]:
            spare -= 1
            best = empty[spare]
        labels[node] = best
        _add(degrees, node, totals, best, 1.0)
        sizes[best] += 1
        if best == old:
            continue
        if sizes[old] == 0:
            empty[spare] = old
            spare += 1
        for arc in range(starts[node], starts[node + 1]):
            other = neighbours[arc]
            if resting[other] and labels[other] != best:
                queue[(head + waiting) % n] = other
                waiting, resting[other] = waiting + 1, False


@njit(cache=True, nogil=True)
def _split(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    price: float,
) -> np.ndarray:
    """Grow connected parts inside each community; they become the next level's nodes."""
    n = len(labels)
    parts, totals, joined = np.arange(n), degrees.copy(), np.zeros(n, np.bool_)
    pull, touched = np.zeros(n), np.zeros(n, np.int64)
    for node in order:
        if joined[node]:
            continue
        count = 0
        for arc in range(starts[node], starts[node + 1]):
            if labels[neighbours[arc]] == labels[node]:
                part = parts[neighbours[arc]]
                if pull[part] == 0:
                    touched[count] = part
                    count += 1
                pull[part] += weights[arc]
        best, top = node, 0.0
        for i in range(count):
            part = touched[i]
            gain = pull[part] - price * _expected(degrees, node, totals, part)
            pull[part] = 0
            if gain > top:
                best, top = part, gain
        if best != node:
            parts[node], joined[best] = best, True
            _add(degrees, node, totals, best, 1.0)
    return parts


@njit(cache=True, nogil=True)
def _merge(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    k = groups[order[-1]] + 1
    ends, totals = np.zeros(k + 1, np.int64), np.zeros((k, 2))
    others, sums = np.zeros(len(weights), np.int32), np.zeros(len(weights))
    slot, used = np.zeros(k, np.int64), 0  # A slot is a position plus one.
    for node in order:
        group = groups[node]
        _add(degrees, node, totals, group, 1.0)
        for arc in range(starts[node], starts[node + 1]):
            other = groups[neighbours[arc]]
            if other != group:
                if slot[other] <= ends[group]:
                    others[used] = other
                    used += 1
                    slot[other] = used
                sums[slot[other] - 1] += weights[arc]
        ends[group + 1] = used
    return ends, others[:used], sums[:used], totals
