"""Puts edge weights of any unit and spread on a scale that a model of counts can believe."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.compute.products import single, with_values
from sbmcd.constants import LOG_WEIGHT_LIMIT


@dataclass(frozen=True)
class Tempering:
    """weight -> unit * (weight / the graph's geometric mean) ^ power, within limits."""

    power: float = 0.0
    unit: float = 1.0

    @classmethod
    def fit(cls, adjacency: sparse.csr_array, spread: float = 1.0) -> Self:
        """The log weights get the deviation `spread`, be theirs narrower or wider.

        The weights then sum to their effective number, (sum w)^2 / sum w^2.
        """
        if spread <= 0 or not varies(adjacency):
            return cls()
        power = spread / float(np.log(adjacency.data).std())
        weights = cls(power).apply(adjacency).data.astype(float)
        return cls(power, float(weights.sum() / (weights @ weights)))

    def apply(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        """In float32."""
        if not (self.power and adjacency.nnz):
            bare = (adjacency.data == 1).all()
            return (
                single(adjacency) if bare else with_values(adjacency, np.ones(adjacency.nnz, "f"))
            )
        logs = np.log(adjacency.data)
        logs = np.clip(self.power * (logs - logs.mean()), -LOG_WEIGHT_LIMIT, LOG_WEIGHT_LIMIT)
        # Rounding hides the last bits, which alone depend on the weights' unit.
        return single(with_values(adjacency, np.rint(self.unit * np.exp(logs) * 2**14) / 2**14))


def as_counts(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Tempered, but never spread wider than they were."""
    return Tempering.fit(adjacency, min(float(np.log(adjacency.data).std()), 1)).apply(adjacency)


def varies(adjacency: sparse.csr_array) -> bool:
    """Whether the weights differ by more than rounding."""
    return bool(adjacency.nnz and adjacency.data.max() > (1 + 1e-9) * adjacency.data.min())
