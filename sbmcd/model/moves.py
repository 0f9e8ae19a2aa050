"""Moves each node to its likeliest community, under all the likelihoods at once.

The edges have a rate inside each community and one between all. A node is judged by the sums of
the other nodes, since its own words would always hold it where it is. It weighs only its own
community, its neighbours' and those nearest in features, so the work hardly grows with k.
Negative ties lead to no community, so where there are any, it weighs the largest few as well.
"""

import numpy as np

from sbmcd.cluster.kmeans import means, several_nearest
from sbmcd.compute.kernels import compiled
from sbmcd.compute.memory import CACHED_NODES, ahead, prefetch
from sbmcd.core.membership import renumber
from sbmcd.model.evidence import Observations

_SETTLED = 0.002
_LARGEST = 8
_FEW = 128
"""Among more communities, a node's nearest in features are sought only once."""
_DRAWS = 1 << 14
"""Of Gumbel noise, which a sweep uses over and over."""
_NO_COUNTS = np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.zeros(0, np.float32)


def move_nodes(
    observed: Observations,
    labels: np.ndarray,
    sweeps: int,
    points: np.ndarray | None = None,
    held: np.ndarray | None = None,
    parents: np.ndarray | None = None,
    rng: np.random.Generator | None = None,
) -> np.ndarray:
    """Communities keep their numbers. Nodes labelled -1 are placed too, if anything leads to one.

    `points` are the features in a few dimensions. `held` marks the nodes that may not move.
    If the communities nest in `parents`, a node stays in its parent. With `rng` it draws its
    community by the odds, which is Gibbs sampling.
    """
    numbers, labels = np.flatnonzero(np.bincount(labels + 1)[1:]), renumber(labels)
    width = numbers.max(initial=-1) + 1
    free = np.arange(len(labels)) if held is None else np.flatnonzero(~held)
    own_homes = np.zeros(len(labels), np.int64) if parents is None else parents.astype(np.int64)
    for sweep in range(sweeps):
        if points is None:
            nearest = np.zeros((len(labels), 0), np.int32)
        elif sweep == 0 or len(numbers) <= _FEW:
            nearest = numbers[several_nearest(points, means(points, labels)[0], 2)]
        places = np.full(width, -1, np.int32)
        places[numbers] = np.arange(len(numbers))
        nearby = places[nearest]
        if observed.opposition or rng:
            largest = np.argsort(-np.bincount(labels + 1)[1:], kind="stable")[:_LARGEST]
            nearby = np.hstack([nearby, np.tile(largest, (len(labels), 1))], dtype=np.int32)
        moved, homes = labels.astype(np.int32), np.zeros(labels.max() + 2, np.int64)
        homes[labels] = own_homes
        moves = _sweep(
            free,
            moved,
            nearby,
            own_homes,
            homes,
            np.zeros(0) if rng is None else rng.gumbel(size=_DRAWS),
            *_edge_terms(observed, labels),
            *_opposition_terms(observed, labels),
            *_count_terms(observed, labels),
            *_measurement_terms(observed, labels),
        )
        numbers, labels = numbers[np.flatnonzero(np.bincount(moved + 1)[1:])], renumber(moved)
        if moves <= _SETTLED * len(labels) and labels.min() >= 0:
            break
    return np.append(numbers, -1)[labels]


def _edge_terms(observed: Observations, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The graph, then for each community what an edge and a unit of weight earn, what a unit of
    expected edges costs, its size, and its outgoing and incoming arcs."""
    edges = observed.edges
    counts, sums = edges.inside(labels)
    volumes = [np.bincount(labels + 1, each)[1:] for each in edges.graph.degrees.T]
    price = edges.graph.price(1.0) if edges else 0.0
    expected = price * volumes[0] * volumes[1]
    outer = (edges.count - counts.sum() + 0.5) / (edges.count - expected.sum() + 0.5)
    inner = np.maximum((counts + 0.5) / (expected + 0.5 / max(outer, 1)), outer)
    slopes, offsets = edges.weight_odds(counts, sums)
    sizes = np.bincount(labels + 1)[1:]
    table = np.log(inner / outer) + offsets, slopes, price * (inner - outer), sizes, *volumes
    return *edges.graph.arrays, edges.weights, np.column_stack(table)


def _opposition_terms(observed: Observations, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The negative ties' graph, the communities' volumes in it, and then what a tie costs and
    what a unit of expected ties earns."""
    if (opposition := observed.opposition) is None:
        return *_NO_COUNTS, np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(2)
    cost, reward = opposition.odds(labels)
    prices = np.array([cost, reward * opposition.graph.price(1.0)])
    return *opposition.graph.arrays, opposition.volumes(labels), prices


def _count_terms(observed: Observations, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    if (counts := observed.counts) is None:
        return *_NO_COUNTS, np.zeros((0, 0), np.float32), np.zeros((0, 0), np.float32)
    sums = np.abs(counts.sums(labels))
    sums += counts.prior.astype(np.float32)[:, None]
    return *counts.arrays, sums, np.log(sums)


def _measurement_terms(observed: Observations, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    if (measurements := observed.measurements) is None:
        k = labels.max() + 1
        return np.zeros((len(labels), 0), np.float32), np.zeros((k, 0), np.float32), np.zeros(k)
    slopes, offsets = measurements.log_odds(labels)
    return measurements.values, np.ascontiguousarray(slopes, np.float32), offsets


@compiled(nogil=True, fastmath={"reassoc", "contract", "arcp"})
def _sweep(
    nodes: np.ndarray,
    labels: np.ndarray,
    nearby: np.ndarray,
    own_homes: np.ndarray,
    homes: np.ndarray,
    noise: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    arcs: np.ndarray,
    degrees: np.ndarray,
    weights: np.ndarray,
    blocks: np.ndarray,
    foe_starts: np.ndarray,
    foes: np.ndarray,
    ties: np.ndarray,
    foe_degrees: np.ndarray,
    foe_volumes: np.ndarray,
    foe_prices: np.ndarray,
    count_starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    log_sums: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Gives the number of moves. Sizes and volumes follow each move; the other sums do not."""
    k, moves, draws = len(blocks), 0, 0
    pull, seen_by, options = np.zeros(k + 1), np.full(k + 1, -1), np.empty(k + 2, np.int32)
    odds, log_sizes = np.empty(k + 2), np.empty(k)
    for group in range(k):
        log_sizes[group] = np.log(blocks[group, 3] + 0.1)
    for node in nodes:
        own = best = options[0] = labels[node]
        count, seen_by[own], seen_by[-1] = int(own >= 0), node, node
        for at in range(nearby.shape[1]):
            group = options[count] = nearby[node, at]
            count += seen_by[group] != node
            seen_by[group] = node
        for link in range(starts[node], starts[node + 1]):
            if len(nodes) > CACHED_NODES:
                prefetch(labels, ahead(neighbours, link, 48))
            group = options[count] = labels[neighbours[link]]
            count += seen_by[group] != node
            seen_by[group] = node
            pull[group] += arcs[link] * blocks[group, 0]
            if len(weights):
                pull[group] += weights[link] * blocks[group, 1]
        if len(foes):
            for link in range(foe_starts[node], foe_starts[node + 1]):
                group = labels[foes[link]]
                pull[group] -= (seen_by[group] == node) * ties[link] * foe_prices[0]
            for group in options[:count]:
                for way in range(2):
                    others = foe_volumes[group, way] - (group == own) * foe_degrees[node, way]
                    pull[group] += foe_prices[1] * foe_degrees[node, 1 - way] * others
        sent, received, top, kept = degrees[node, 0], degrees[node, 1], -np.inf, 0
        for at in range(count):
            group = options[at]
            is_own = group == own
            out, into = blocks[group, 4] - is_own * sent, blocks[group, 5] - is_own * received
            size = np.log(blocks[group, 3] - 0.9) if is_own else log_sizes[group]
            odds[kept] = pull[group] - blocks[group, 2] * (sent * into + received * out) + size
            options[kept], pull[group] = group, 0
            kept += homes[group] == own_homes[node]
        if kept > 1 and len(count_starts):
            for entry in range(count_starts[node], count_starts[node + 1]):
                column, value = columns[entry], counts[entry]
                for at in range(kept):
                    odds[at] += value * log_sums[column, np.uint32(options[at])]
            if options[0] == own:
                odds[0] += _left_out(count_starts, columns, counts, node, sums, own)
        for at in range(kept):
            group, fit = options[at], np.float32(0)
            for column in range(values.shape[1] * (kept > 1)):
                fit += values[node, column] * slopes[group, column]
            total = odds[at] + fit + offsets[group]
            if len(noise) and count > 1:
                total, draws = total + noise[draws % _DRAWS], draws + 1
            if total > top or kept == 1:
                best, top = group, total
        if best != own:
            labels[node], moves = best, moves + 1
            for column, amount in enumerate((1.0, sent, received)):
                blocks[best, 3 + column] += amount
                blocks[own, 3 + column] -= amount * (own >= 0)
            for group in (best, own):
                log_sizes[group] = np.log(blocks[group, 3] + 0.1)
            for way in range(2 if len(foes) else 0):
                foe_volumes[best, way] += foe_degrees[node, way]
                foe_volumes[own, way] -= foe_degrees[node, way] * (own >= 0)
    return moves


@compiled(nogil=True, fastmath={"reassoc", "contract", "arcp"})
def _left_out(
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    node: int,
    sums: np.ndarray,
    own: int,
) -> float:
    """What a node's log-likelihood changes by when its own community's sums lose its row."""
    total = 0.0
    for at in range(starts[node], starts[node + 1]):
        share = min(abs(counts[at]) / sums[columns[at], np.uint32(own)], 1 - 1e-6)
        total += counts[at] * (np.log1p(-share) if share > 0.05 else -share * (1 + share / 2))
    return total
