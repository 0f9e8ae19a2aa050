"""The features that set a community apart from the other nodes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Features, LazyRows, Matrix

TRAITS = 3
_LEAST_EFFECT = 0.3
"""In standard deviations."""
_LEAST_SCORE = 3
"""In standard errors, so that a few nodes do not make a trait by chance."""
_COLUMNS_AT_ONCE = 256
_CELLS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Trait:
    name: str
    mean: float
    mean_elsewhere: float
    binary: bool
    """The column holds only 0 and 1, so its means are shares of nodes."""


def find_traits(features: Features, members: sparse.csr_array) -> list[list[Trait]]:
    """For each column of `members`, which hold 0 and 1, its strongest few traits but words."""
    matrix = features.matrix
    names = features.names or [f"feature {column}" for column in range(matrix.shape[1])]
    if features.words:
        others = np.flatnonzero(~features.is_word)
        matrix, names = matrix[:, others], [names[column] for column in others]
    matrix = matrix.tocsc() if sparse.issparse(matrix) else matrix
    found: list[list[tuple[float, Trait]]] = [[] for _ in range(members.shape[1])]
    for first in range(0, matrix.shape[1], _COLUMNS_AT_ONCE):
        span = slice(first, first + _COLUMNS_AT_ONCE)
        values = _columns(matrix, span)
        odd = [(part != 0).sum(axis=0) != (part == 1).sum(axis=0) for _, part in _runs(values)]
        binary = np.sum(odd, axis=0) == 0
        effects, means, elsewhere = _contrast(values, members, binary)
        # It says little that a community lacks a rarity, or one category of several.
        category = np.array(["=" in name for name in names[span]])
        effects[binary & (means < elsewhere) & (category | (elsewhere < 0.5))] = 0
        best = np.argsort(-effects, axis=1, kind="stable")[:, :TRAITS]
        communities, ranks = np.nonzero(np.take_along_axis(effects, best, axis=1) > 0)
        at = communities, best[communities, ranks]
        cells = (*at, effects[at], means[at], elsewhere[at], binary[at[1]])
        for community, column, effect, *facts in zip(*(c.tolist() for c in cells), strict=True):
            found[community].append((effect, Trait(names[first + column], *facts)))
    ranked = (sorted(candidates, key=lambda pair: -pair[0]) for candidates in found)
    return [[trait for _, trait in candidates[:TRAITS]] for candidates in ranked]


def _columns(matrix: Matrix, span: slice) -> Matrix:
    if not isinstance(matrix, LazyRows):
        return matrix[:, span]
    shape = matrix.shape[0], len(range(matrix.shape[1])[span])
    return LazyRows(shape, lambda rows: matrix[rows][:, span])


def _contrast(
    values: Matrix, members: sparse.csr_array, binary: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Communities x columns: the effect size or 0 if it is too weak, the mean, the others' mean."""
    nodes, sizes = members.shape[0], members.sum(axis=0)[:, None]
    with np.errstate(all="ignore"):  # a constant or overflowing column gives NaN, and no trait
        # Sums are taken from a value of the column, against cancellation.
        origin = 0 if sparse.issparse(values) else values[:1][0].astype(np.float64) * ~binary
        sums, totals = _moments(values, origin, members)
        (means, mean_squares), total = sums / sizes, totals[0]
        elsewhere = (total - sizes * means) / (nodes - sizes)
        overall = totals[1] / nodes - (total / nodes) ** 2
        effects = np.abs(means - elsewhere) / np.sqrt((mean_squares - means**2 + overall) / 2)
        scores = effects * np.sqrt(sizes * (nodes - sizes) / nodes)
    telling = (effects >= _LEAST_EFFECT) & (scores >= _LEAST_SCORE) & np.isfinite(scores)
    return np.where(telling, effects, 0), means + origin, elsewhere + origin


def _moments(
    values: Matrix, origin: np.ndarray | int, members: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of `values - origin` and of its squares: in each community, and over all nodes."""
    sums = np.zeros((2, members.shape[1], values.shape[1]))
    totals = np.zeros((2, values.shape[1]))
    for rows, part in _runs(values, least=2 * members.shape[1]):
        shifted, owners = part.astype(np.float64, copy=False) - origin, members[rows].T
        for order, power in enumerate((shifted, shifted**2)):
            sums[order] += _dense(owners @ power)
            totals[order] += power.sum(axis=0)
    return sums, totals


def _runs(values: Matrix, least: int = 1) -> Iterator[tuple[slice, Matrix]]:
    """Runs of at least so many rows, so that a dense matrix is never copied whole."""
    step = max(_CELLS_AT_ONCE // values.shape[1], least)
    if sparse.issparse(values):
        yield slice(None), values
    else:
        for first in range(0, values.shape[0], step):
            yield slice(first, first + step), values[first : first + step]


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
