"""One score of a partition, in nats: how much likelier it makes all that was observed."""

from dataclasses import astuple, dataclass
from operator import add, sub
from typing import Self

import numpy as np
from scipy.special import gammaln

from sbmcd.constants import NAMING_SHARE
from sbmcd.core.membership import renumber
from sbmcd.model.counts import Counts
from sbmcd.model.edges import Edges
from sbmcd.model.measurements import Measurements
from sbmcd.model.opposition import Opposition


@dataclass(frozen=True)
class Evidence:
    """Log Bayes factors against one community. No term has a weight."""

    edges: float = 0.0
    """Of which pairs are linked, by positive ties and by negative ones."""
    weights: float = 0.0
    features: float = 0.0
    naming: float = 0.0
    """The cost of stating the partition itself."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, astuple(self), astuple(other), strict=True))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*map(sub, astuple(self), astuple(other), strict=True))

    @property
    def fit(self) -> float:
        return self.edges + self.weights + self.features

    @property
    def total(self) -> float:
        return self.fit - self.naming

    @property
    def gain(self) -> float:
        """What partitions are compared by. Few edges cannot pay for all the naming of real ones."""
        return self.total + (1 - NAMING_SHARE) * min(self.naming, self.edges + self.weights)


@dataclass(frozen=True)
class Observations:
    """All that is known of some nodes."""

    edges: Edges
    counts: Counts | None = None
    measurements: Measurements | None = None
    opposition: Opposition | None = None

    def __len__(self) -> int:
        return len(self.edges.graph)

    def evidence(self, labels: np.ndarray) -> Evidence:
        """`labels` run from 0 without gaps. -1 marks a node of which nothing was observed."""
        if labels.max() <= 0:
            return Evidence()
        kinds = self.counts, self.measurements
        features = float(sum(kind.evidence(labels) for kind in kinds if kind))
        naming = naming_cost(labels)
        linked = self.edges.graph.linked | (
            self.opposition.graph.linked if self.opposition else False
        )
        if self.edges and not linked.all():
            # Nodes without an edge can be left unnamed, at the loss of what the features bring.
            naming = min(naming, naming_cost(labels[linked]) + features)
        edges = self.edges.blocks.merged(labels).evidence
        edges += self.opposition.evidence(labels) if self.opposition else 0
        return Evidence(edges, self.edges.weight_evidence(labels), features, naming)


def naming_cost(labels: np.ndarray, parents: np.ndarray | None = None) -> float:
    """Nats to state the sizes and then the members, whatever the communities' order.

    With `parents`, in which the communities nest, those are known already.
    """
    sizes = np.bincount((labels := renumber(labels)) + 1)[1:]
    owners = np.zeros(len(sizes), int)
    if parents is not None:
        owners[labels] = renumber(parents)
    n, k = np.bincount(owners, sizes), np.bincount(owners)
    of_sizes = gammaln(n) - gammaln(k) - gammaln(n - k + 1)
    return float((of_sizes + gammaln(n + 1) - gammaln(k + 1)).sum() - gammaln(sizes + 1).sum())
