"""Mean-field inference in the contextual block model, held near the network's answer.

A node's log odds of community r add up

    anchor * the network's logit + ln(share of r)
    + features * ln Normal(its descriptors; mean of r, one shared covariance)
    + edges * the sum over its arcs of ln(rate between r and the other end's community)

where rates are relative to what the degrees predict, which makes the non-edges' term the same for
every r. Beside features, a node's edge sum is divided by the root of its degree: its neighbours
are not independent witnesses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.coarsening import is_large
from sbmcd.blockmodel.points import principal_axes
from sbmcd.compute.products import inner, product
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.core.membership import one_hot, renumber

_ANCHOR = 0.5
_SUREST = 6.0
"""The most log odds that the network can hold against what the block model sees."""
_FEATURE_WEIGHT = 0.5
RIDGE = 0.02
"""Added to the covariance within communities, which a categorical feature can bring to 0."""
STEPS = 10
_SETTLED = 0.003
_SAMPLE = 50_000
_TEMPERATURE = 3.0
"""Softens the answer, since mean-field inference counts the same evidence more than once."""


@dataclass(frozen=True)
class Witnesses:
    """What refinement knows of each node."""

    adjacency: sparse.csr_array
    directed: bool
    descriptors: np.ndarray
    """Nodes x d with mean 0 and unit covariance; d is 0 without features."""
    edge_weights: np.ndarray | float = 1.0

    def heard(self, memberships: np.ndarray) -> np.ndarray:
        """The weight of each node's arcs to each community, and if directed, then from each."""
        sent = product(self.adjacency, memberships)
        return np.hstack([sent, product(self._reversed, memberships)]) if self.directed else sent

    @cached_property
    def _reversed(self) -> sparse.csr_array:
        return self.adjacency.T.tocsr()


@dataclass(frozen=True)
class BlockModel:
    log_rates: np.ndarray
    """Turns what a node has `heard` into log odds."""
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def estimate(cls, witnesses: Witnesses, memberships: np.ndarray, heard: np.ndarray) -> Self:
        """The parameters that best fit these soft memberships."""
        arcs = inner(memberships, heard[:, : memberships.shape[1]])
        features = _gaussian(witnesses.descriptors, memberships, _FEATURE_WEIGHT)
        # Laid out as a saved model's arrays are, since the layout can change a product's last bit.
        return cls(*map(np.ascontiguousarray, (log_rates(arcs, witnesses.directed), *features)))

    def log_odds(
        self, witnesses: Witnesses, heard: np.ndarray, rows: slice = slice(None)
    ) -> np.ndarray:
        odds, weights = heard[rows] @ self.log_rates, witnesses.edge_weights
        odds *= weights[rows] if isinstance(weights, np.ndarray) else weights
        odds += self.offsets
        return odds + witnesses.descriptors[rows] @ self.slopes if len(self.slopes) else odds


def log_rates(arcs: np.ndarray, directed: bool) -> np.ndarray:
    """From the weight of the arcs between communities, k x k."""
    expected = np.outer(arcs.sum(axis=1), arcs.sum(axis=0)) / max(arcs.sum(), 1e-9)
    rates = np.log((arcs + 0.1) / (expected + 0.1))
    return np.vstack([rates.T, rates]) if directed else rates.T


def refine(
    witnesses: Witnesses,
    logits: np.ndarray,
    given: Sequence[BlockModel] = (),
    advance: Callable[[], None] = lambda: None,
) -> tuple[np.ndarray, list[BlockModel]]:
    """Soft memberships, and each step's model. Given those again, it repeats the steps.

    Without them each step estimates its own, which is EM. On a large graph that ends as soon as
    hardly a node changes its community.
    """
    memberships = by_rows(lambda rows: probabilities(logits[rows]), *logits.shape)
    models, steps = list(given), len(given) or STEPS
    for step in range(steps):
        heard = witnesses.heard(memberships)
        if not given:
            models.append(BlockModel.estimate(witnesses, memberships, heard))

        def update(rows: slice, model: BlockModel = models[step], heard: np.ndarray = heard) -> int:
            """A half step, since all nodes move at once. What was heard makes room for the odds."""
            own, odds = logits[rows], model.log_odds(witnesses, heard, rows)
            odds += _ANCHOR * np.maximum(own - _row_max(own), -_SUREST)
            moves = np.count_nonzero(odds.argmax(axis=1) != memberships[rows].argmax(axis=1))
            heard[rows, : odds.shape[1]] = odds
            memberships[rows] += probabilities(odds)
            memberships[rows] /= 2
            return int(moves)

        moves = sum(in_chunks(update, *logits.shape))
        advance()
        if not given and is_large(witnesses.adjacency) and moves < _SETTLED * len(logits):
            break
    odds = heard[:, : logits.shape[1]]
    return by_rows(lambda rows: probabilities(odds[rows] / _TEMPERATURE), *odds.shape), models


def naming_cost(descriptors: np.ndarray, labels: np.ndarray) -> float:
    """Nats to state each node's community to someone who has its descriptors, plus the means'.

    Nodes labelled -1 are left out. Of many nodes, a sample speaks for all.
    """
    placed = np.flatnonzero(labels >= 0)
    sample = placed[:: 1 + len(placed) // _SAMPLE]
    descriptors, own = descriptors[sample], renumber(labels[sample])
    descriptors -= descriptors.mean(axis=0)
    descriptors = descriptors @ np.divide(*principal_axes(descriptors, descriptors.shape[1]))
    slopes, offsets = _gaussian(descriptors, one_hot(own).astype(np.float32).toarray(), 1.0)
    odds = probabilities(descriptors @ slopes + offsets)[np.arange(len(own)), own]
    return float(-np.log(odds).mean()) * len(placed) + labels.max() * descriptors.shape[1]


def _gaussian(
    descriptors: np.ndarray, memberships: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets of each community's log odds given the descriptors."""
    sizes = inner(memberships, np.ones(len(memberships), memberships.dtype)) + 1e-6
    shares, centres = sizes / len(memberships), inner(memberships, descriptors) / sizes[:, None]
    spread = (1 + RIDGE) * np.eye(centres.shape[1]) - (centres.T * shares) @ centres
    slopes = weight * np.linalg.solve(spread, centres.T).astype(np.float32)
    return slopes, np.log(shares) - 0.5 * (centres.T * slopes).sum(axis=0)


def probabilities(logits: np.ndarray) -> np.ndarray:
    """Softmax, with a floor that keeps clear of slow denormal numbers."""
    odds = np.exp(np.maximum(logits - _row_max(logits), -30))
    odds /= np.einsum("ij->i", odds)[:, None]
    return odds


def _row_max(values: np.ndarray) -> np.ndarray:
    """NumPy's `max` along short rows is several times slower than this."""
    return np.take_along_axis(values, values.argmax(axis=1, keepdims=True), axis=1)
