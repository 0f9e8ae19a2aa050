"""Leiden search (Traag, Waltman and van Eck 2019) on the planted-partition block model."""

import numpy as np

from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.local_moving import connected_parts, moved, visiting_order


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
            parts = connected_parts(level, labels, order, price)
            if parts.max() + 1 == len(level):
                break
            coarse = np.empty(parts.max() + 1, np.int64)
            coarse[parts] = labels
            level, home, labels = level.merged(parts), parts[home], coarse
        labels = home
    return labels
