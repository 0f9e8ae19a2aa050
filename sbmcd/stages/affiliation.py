"""Which further communities each node is in: the overlapping block model, and its network."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from sbmcd.config.fit import Settings
from sbmcd.model.affiliation import Joins

STRONGEST_FURTHER = 0.999
"""A further membership stays weaker than the first."""


@dataclass(frozen=True)
class Affiliation:
    """The two layers that correct the model's log odds. Untrained, they are empty."""

    first: np.ndarray
    second: np.ndarray

    @classmethod
    def fit(
        cls,
        joins: Joins,
        labels: np.ndarray,
        settings: Settings,
        rng: np.random.Generator,
    ) -> Self:
        if not (settings.uses_network and len(joins.odds)):
            return cls(np.zeros((joins.descriptors.shape[1] + 1, 0)), np.zeros(0))
        from sbmcd.neural.affiliation import train_correction

        return cls(*train_correction(joins, labels, settings, rng))

    def apply(self, joins: Joins) -> sparse.csr_array:
        """Nodes x k: the probability of each further membership that is likelier than not."""
        hidden = np.maximum(joins.descriptors @ self.first[:-1] + self.first[-1], 0)
        joined = (odds := joins.odds + hidden @ self.second) > 0
        cells = joins.nodes[joined], joins.communities[joined]
        return sparse.csr_array(
            (np.minimum(expit(odds[joined]), STRONGEST_FURTHER), cells),
            (len(joins.activity), len(joins.density)),
        )
