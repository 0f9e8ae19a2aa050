"""The steps of Louvain and Leiden that visit single nodes, on a `LinkGraph`'s objective."""

import numpy as np

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import CACHED_NODES, ahead, prefetch
from sbmcd.compute.threads import in_threads, thread_count
from sbmcd.core.membership import renumber

_MOST_SWEEPS = 100
_MARGIN = 1e-6
"""A move must gain more than float32 can get wrong."""
_SHUFFLED_RUNS = 20_000
"""More nodes than this are visited in runs of consecutive ones, which the cache serves."""
_SHARE = 1 << 21
"""The fewest arcs that are worth a thread."""
_EXCHANGES = 16
"""How often in a sweep the threads learn of each other's moves."""

type _State = tuple[np.ndarray, ...]
"""The nodes' labels, the groups' `_cells` and sizes, and which nodes are due for a visit."""


def visiting_order(nodes: int, rng: np.random.Generator) -> np.ndarray:
    run = 1 + nodes // _SHUFFLED_RUNS
    order = (run * rng.permutation(-(-nodes // run))[:, None] + np.arange(run)).ravel()
    return order[order < nodes].astype(np.uint32)


def moved(
    graph: LinkGraph, labels: np.ndarray, order: np.ndarray, price: float, settled: float = 1e-3
) -> np.ndarray:
    """Moves nodes to their best community, or to an empty one, until only `settled` do."""
    n, threads = len(labels), min(thread_count(), graph.links.nnz // _SHARE)
    sizes = np.bincount(labels, minlength=n).astype(np.int32)
    state = labels.astype(np.uint32), _cells(graph.totals(labels, n)), sizes, np.ones(n, bool)
    copies = [tuple(each.copy() for each in state) for _ in range(threads - 1)]
    for _ in range(_MOST_SWEEPS):
        if copies:
            parts = np.array_split(order, _EXCHANGES)
            moves = sum(_move_together(graph, part, price, [state, *copies]) for part in parts)
        else:
            moves = _move(*graph.arrays, order, price, *state)
        if moves <= settled * n:
            break
    return renumber(state[0].view(np.int32))


def connected_parts(
    graph: LinkGraph, labels: np.ndarray, order: np.ndarray, price: float
) -> np.ndarray:
    """Leiden's refinement: parts that grow from single nodes inside each community."""
    parts = np.arange(len(graph), dtype=np.uint32)
    _grow(*graph.arrays, labels.astype(np.uint32), order, price, parts, _cells(graph.degrees))
    return renumber(parts.view(np.int32))


def _move_together(graph: LinkGraph, nodes: np.ndarray, price: float, states: list[_State]) -> int:
    """Each thread moves a share of the nodes in a state of its own, and then all catch up.

    No thread reads what another writes, so their timing cannot change the result.
    """
    due = np.zeros(len(nodes), bool)
    for *_, awake in states:
        due |= awake[nodes]
        awake[nodes] = False
    shares = np.array_split(nodes := nodes[due], len(states))

    def move(task: tuple[np.ndarray, _State]) -> np.ndarray:
        share, (labels, *_, awake) = task
        awake[share] = True
        _move(*graph.arrays, share, price, *task[1])
        return labels[share]

    before = states[0][0][nodes]
    after = np.concatenate(in_threads(move, list(zip(shares, states, strict=True))))
    movers, targets = nodes[after != before], after[after != before]
    in_threads(lambda state: _catch_up(graph.arrays[3], movers, targets, *state[:3]), states)
    return len(movers)


def _cells(totals: np.ndarray) -> np.ndarray:
    """Each group's outgoing and incoming weight, and a node's links to it, on one cache line."""
    cells = np.zeros((len(totals), 4), np.float32)
    cells[:, :2] = totals
    return cells


@compiled(nogil=True)
def _gain(sent: float, received: float, cells: np.ndarray, group: int, price: float) -> float:
    return cells[group, 2] - price * (sent * cells[group, 1] + received * cells[group, 0])


@compiled(nogil=True, inline="always")
def _best(
    touched: np.ndarray,
    count: int,
    sent: float,
    received: float,
    cells: np.ndarray,
    price: float,
    best: int,
    top: float,
) -> tuple[int, float]:
    """The touched group that gains more than `top`, or else `best`. Clears their links."""
    for i in range(count):
        group = touched[i]
        gain = _gain(sent, received, cells, group, price)
        cells[group, 2] = 0
        if gain > top:
            best, top = group, gain
    return best, top


@compiled(nogil=True)
def _transfer(
    degrees: np.ndarray,
    node: int,
    new: int,
    labels: np.ndarray,
    cells: np.ndarray,
    sizes: np.ndarray,
) -> None:
    old, labels[node] = labels[node], new
    sizes[old] -= 1
    sizes[new] += 1
    for way in range(2):
        cells[old, way] -= degrees[node, way]
        cells[new, way] += degrees[node, way]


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
    awake: np.ndarray,
) -> int:
    """One sweep over the nodes whose neighbours have moved. Gives the number of moves."""
    touched, moves = np.empty(len(labels), np.uint32), 0
    large, empty = len(labels) > CACHED_NODES, np.int64(order[0]) if len(order) else 0
    for node in order:
        if not awake[node]:
            continue
        awake[node], count = False, 0
        for arc in range(starts[node], starts[node + 1]):
            if large:
                prefetch(labels, ahead(neighbours, arc, 64))
                prefetch(cells, 4 * labels[ahead(neighbours, arc, 24)])
            group = touched[np.uint64(count)] = labels[neighbours[arc]]
            count += cells[group, 2] == 0
            cells[group, 2] += weights[arc]
        old = labels[node]
        sent, received = degrees[node, 0], degrees[node, 1]
        # The node's own degrees are in its group's totals, and must not count against it.
        own = 2 * price * sent * received
        top = _gain(sent, received, cells, old, price) + own
        top += _MARGIN * (abs(cells[old, 2]) + own)
        best, top = _best(touched, count, sent, received, cells, price, old, top)
        if top < 0 and sizes[old] > 1:
            while sizes[empty]:
                empty = (empty + 1) % len(sizes)
            best = np.uint32(empty)
        if best == old:
            continue
        _transfer(degrees, node, best, labels, cells, sizes)
        moves += 1
        for arc in range(starts[node], starts[node + 1]):
            awake[neighbours[arc]] |= labels[neighbours[arc]] != best
    return moves


@compiled(nogil=True)
def _catch_up(
    degrees: np.ndarray,
    nodes: np.ndarray,
    targets: np.ndarray,
    labels: np.ndarray,
    cells: np.ndarray,
    sizes: np.ndarray,
) -> None:
    for at in range(len(nodes)):
        if labels[nodes[at]] != targets[at]:
            _transfer(degrees, nodes[at], targets[at], labels, cells, sizes)


@compiled(nogil=True)
def _grow(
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
    touched, joined = np.empty(len(labels), np.uint32), np.zeros(len(labels), np.bool_)
    for node in order:
        if joined[node]:
            continue
        count = 0
        for arc in range(starts[node], starts[node + 1]):
            if labels[neighbours[arc]] == labels[node]:
                part = touched[np.uint64(count)] = parts[neighbours[arc]]
                count += cells[part, 2] == 0
                cells[part, 2] += weights[arc]
        sent, received = degrees[node, 0], degrees[node, 1]
        best, _ = _best(touched, count, sent, received, cells, price, node, 0.0)
        if best != node:
            parts[node], joined[best] = best, True
            cells[best, 0] += sent
            cells[best, 1] += received
