"""The features that set a community apart from the other nodes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Features, Matrix

TRAITS = 3
_LEAST_EFFECT = 0.3
"""In standard deviations."""
_LEAST_SCORE = 3
"""In standard errors, so that a few nodes do not make a trait by chance."""
_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Trait:
    name: str
    mean: float
    mean_elsewhere: float
    binary: bool
    """The column holds only 0 and 1, so its means are shares of nodes."""


def find_traits(features: Features, members: sparse.csr_array) -> list[list[Trait]]:
    """For each column of `members`, which hold 0 and 1, its strongest few traits."""
    matrix = features.matrix.tocsc() if sparse.issparse(features.matrix) else features.matrix
    names = features.names or [f"feature {column}" for column in range(matrix.shape[1])]
    found: list[list[tuple[float, Trait]]] = [[] for _ in range(members.shape[1])]
    for first in range(0, matrix.shape[1], _COLUMNS_AT_ONCE):
        span = slice(first, first + _COLUMNS_AT_ONCE)
        values = matrix[:, span].astype(np.float64)
        binary = (values != 0).sum(axis=0) == (values == 1).sum(axis=0)
        effects, means, elsewhere = _contrast(values, members, binary)
        # It says little that a community lacks a rarity, or one category of several.
        category = np.array(["=" in name for name in names[span]])
        effects[binary & (means < elsewhere) & (category | (elsewhere < 0.5))] = 0
        best = np.argsort(-effects, axis=1, kind="stable")[:, :TRAITS]
        for community, rank in np.argwhere(np.take_along_axis(effects, best, axis=1) > 0):
            column = best[community, rank]
            at, name = (community, column), names[first + column]
            trait = Trait(name, float(means[at]), float(elsewhere[at]), bool(binary[column]))
            found[community].append((effects[at], trait))
    ranked = (sorted(candidates, key=lambda pair: -pair[0]) for candidates in found)
    return [[trait for _, trait in candidates[:TRAITS]] for candidates in ranked]


def _contrast(
    values: Matrix, members: sparse.csr_array, binary: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Communities x columns: the effect size or 0 if it is too weak, the mean, the others' mean."""
    nodes, sizes = members.shape[0], members.sum(axis=0)[:, None]
    with np.errstate(all="ignore"):  # a constant or overflowing column gives NaN, and no trait
        origin = 0 if sparse.issparse(values) else values[0] * ~binary  # against cancellation
        values = values - origin
        squares, total = values**2, values.sum(axis=0)
        means, mean_squares = (_dense(members.T @ power) / sizes for power in (values, squares))
        elsewhere = (total - sizes * means) / (nodes - sizes)
        overall = squares.sum(axis=0) / nodes - (total / nodes) ** 2
        effects = np.abs(means - elsewhere) / np.sqrt((mean_squares - means**2 + overall) / 2)
        scores = effects * np.sqrt(sizes * (nodes - sizes) / nodes)
    telling = (effects >= _LEAST_EFFECT) & (scores >= _LEAST_SCORE) & np.isfinite(scores)
    return np.where(telling, effects, 0), means + origin, elsewhere + origin


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
