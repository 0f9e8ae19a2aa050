"""Turns edge weights on any scale into something that a model of counts can believe."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.assortative import quick_evidence
from sbmcd.compute.products import with_values

_WIDEST_SPREAD = 1.0
"""The deviation of the log weights is shrunk to this."""
_LIMIT = 3.0


@dataclass(frozen=True)
class Tempering:
    """weight -> unit * exp(power * (ln weight - centre)), within a factor e^3 of `unit`."""

    centre: float = 0.0
    power: float = 0.0
    unit: float = 1.0

    @classmethod
    def fit(cls, adjacency: sparse.csr_array, directed: bool, rng: np.random.Generator) -> Self:
        """The weights come to sum to their effective number, (sum w)^2 / sum w^2.

        They are set aside if the bare edges show communities far more clearly, as when the weights
        are noise.
        """
        logs = np.log(adjacency.data)
        if np.ptp(logs) < 1e-9:
            return cls()
        centre, power = float(logs.mean()), 1 / max(float(logs.std()) / _WIDEST_SPREAD, 1)
        weights = cls(centre, power).apply(adjacency).data
        tempered = cls(centre, power, float(weights.sum() / (weights @ weights)))
        bare, weighed = (
            quick_evidence(t.apply(adjacency), directed, rng) for t in (cls(), tempered)
        )
        return cls() if bare > 1.4 * max(weighed, 0) else tempered

    def apply(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        if not self.power:
            bare = (adjacency.data == 1).all()
            return adjacency if bare else with_values(adjacency, np.ones(adjacency.nnz))
        logs = np.clip(self.power * (np.log(adjacency.data) - self.centre), -_LIMIT, _LIMIT)
        # Rounding hides the last bits, which alone depend on the weights' unit.
        weights = np.rint(self.unit * np.exp(logs) * 2**14) / 2**14
        return with_values(adjacency, weights)
