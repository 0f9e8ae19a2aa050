"""Mean-field inference in the contextual block model, held near the network's answer.

A node's log odds of community r add up

    anchor * the network's logit + ln(share of r)
    + features * ln Normal(its descriptors; mean of r, one shared covariance)
    + edges * the sum over its arcs of ln(rate between r and the other end's community)

where rates are relative to what the degrees predict, which makes the non-edges' term the same for
every r. Beside features, a node's edge sum is divided by the root of its degree: its neighbours
are not independent witnesses.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.points import principal_axes
from sbmcd.core.membership import one_hot

_ANCHOR = 0.5
_SUREST = 6.0
"""The most log odds that the network can hold against what the block model sees."""
_FEATURE_WEIGHT = 0.5
RIDGE = 0.02
"""Added to the covariance within communities, which a categorical feature can bring to 0."""
_STEPS = 10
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
        sent = self.adjacency @ memberships
        return np.hstack([sent, self.adjacency.T @ memberships]) if self.directed else sent


@dataclass(frozen=True)
class BlockModel:
    log_rates: np.ndarray
    """Turns what a node has `heard` into log odds."""
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def estimate(cls, witnesses: Witnesses, memberships: np.ndarray, heard: np.ndarray) -> Self:
        """The parameters that best fit these soft memberships."""
        k = memberships.shape[1]
        arcs = memberships.T @ heard[:, :k]
        expected = np.outer(arcs.sum(axis=1), arcs.sum(axis=0)) / max(arcs.sum(), 1e-9)
        rates = np.log((arcs + 0.1) / (expected + 0.1))
        return cls(
            np.vstack([rates.T, rates]) if witnesses.directed else rates.T,
            *_gaussian(witnesses.descriptors, memberships, _FEATURE_WEIGHT),
        )

    def log_odds(self, witnesses: Witnesses, heard: np.ndarray) -> np.ndarray:
        odds = witnesses.edge_weights * (heard @ self.log_rates) + self.offsets
        return odds + witnesses.descriptors @ self.slopes if len(self.slopes) else odds


def refine(
    witnesses: Witnesses, logits: np.ndarray, model: BlockModel | None = None
) -> tuple[np.ndarray, BlockModel]:
    """Soft memberships under `model`. Without one it is estimated at each step, which is EM."""
    memberships, current = probabilities(logits), model
    anchor = _ANCHOR * np.maximum(logits - logits.max(axis=1, keepdims=True), -_SUREST)
    for _ in range(_STEPS):
        heard = witnesses.heard(memberships)
        current = model or BlockModel.estimate(witnesses, memberships, heard)
        odds = anchor + current.log_odds(witnesses, heard)
        # Half steps, since all nodes move at once.
        memberships += probabilities(odds)
        memberships /= 2
    assert current is not None
    return probabilities(odds / _TEMPERATURE), current


def naming_cost(descriptors: np.ndarray, labels: np.ndarray) -> float:
    """Nats to state each node's community to someone who has its descriptors, plus the means'."""
    members = one_hot(labels).astype(np.float32).toarray()
    descriptors = descriptors - descriptors.mean(axis=0)
    descriptors = descriptors @ np.divide(*principal_axes(descriptors, descriptors.shape[1]))
    slopes, offsets = _gaussian(descriptors, members, 1.0)
    odds = probabilities(descriptors @ slopes + offsets)[np.arange(len(labels)), labels]
    return float(-np.log(odds).sum()) + labels.max() * descriptors.shape[1]


def _gaussian(
    descriptors: np.ndarray, memberships: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets of each community's log odds given the descriptors."""
    sizes = memberships.sum(axis=0) + 1e-6
    shares, centres = sizes / len(memberships), memberships.T @ descriptors / sizes[:, None]
    spread = (1 + RIDGE) * np.eye(centres.shape[1]) - (centres.T * shares) @ centres
    slopes = weight * np.linalg.solve(spread, centres.T).astype(np.float32)
    return slopes, np.log(shares) - 0.5 * (centres.T * slopes).sum(axis=0)


def probabilities(logits: np.ndarray) -> np.ndarray:
    """Softmax, with a floor that keeps clear of slow denormal numbers."""
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    return odds / odds.sum(axis=1, keepdims=True)
