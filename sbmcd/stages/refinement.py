"""The block model's last word on the network's answer."""

from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from sbmcd.compute.threads import by_rows
from sbmcd.constants import EDGE_POWER, FEATURE_WEIGHT
from sbmcd.model.mean_field import BlockModel, Context, mean_field, probabilities
from sbmcd.preprocess.preparation import Prepared

_TEMPERATURE = 3.0
"""Changes the confidence, and no label."""


@dataclass(frozen=True)
class Refinement:
    """The block models of the steps of EM, stacked, so that another graph can repeat them.

    A node's edges count `edge_weight` / degree ^ `damping` each.
    """

    log_rates: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    edge_weight: float
    damping: float

    @classmethod
    def fit(
        cls,
        prepared: Prepared,
        logits: np.ndarray,
        feature_share: float,
        held: np.ndarray | None = None,
    ) -> tuple[Self, np.ndarray]:
        """Also gives what `apply` would."""
        balance = (1 - feature_share) ** EDGE_POWER, feature_share / 2
        context = replace(
            _context(prepared, *balance),
            feature_weight=FEATURE_WEIGHT * feature_share,
            size_weight=1 - feature_share,
            held=held,
        )
        odds, steps = mean_field(context, logits)
        rates, slopes, offsets = map(np.stack, zip(*map(astuple, steps), strict=True))
        return cls(rates, slopes, offsets, *balance), _softened(odds)

    def apply(
        self, prepared: Prepared, logits: np.ndarray, held: np.ndarray | None = None
    ) -> np.ndarray:
        """Soft memberships, nodes x columns."""
        steps = list(map(BlockModel, self.log_rates, self.slopes, self.offsets, strict=True))
        context = replace(_context(prepared, self.edge_weight, self.damping), held=held)
        return _softened(mean_field(context, logits, steps)[0])


def _context(prepared: Prepared, edge_weight: float, damping: float) -> Context:
    weights = edge_weight * np.maximum(prepared.degrees, 1)[:, None] ** -damping
    directed = prepared.graph.directed
    return Context(prepared.adjacency, directed, prepared.components, weights.astype(np.float32))


def _softened(odds: np.ndarray) -> np.ndarray:
    """Mean-field inference counts the same evidence more than once."""
    return by_rows(lambda rows: probabilities(odds[rows] / _TEMPERATURE), *odds.shape)
