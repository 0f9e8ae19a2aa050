"""How much better a partition explains the edges than the degrees alone do, in nats.

The model is the degree-corrected Poisson block model with its rates integrated out. Each rate
has a Gamma prior whose spread is fitted, so one score serves graphs whose communities mix evenly
(few parameters) and graphs where every pair of communities has a rate of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import entr, gammaln

from sbmcd.blockmodel.quotient import quotient
from sbmcd.core.membership import entry_rows

_SHAPES = (0.25, 1.0, 4.0, 32.0, 1e5)
_EXACT_BELOW = 256


@dataclass(frozen=True)
class Counts:
    """A graph seen through a partition."""

    arcs: sparse.csr_array
    """k x k: the weight of the arcs from each community to each."""
    sizes: np.ndarray
    directed: bool

    @classmethod
    def of(cls, adjacency: sparse.csr_array, directed: bool) -> Self:
        """Each node on its own."""
        return cls(adjacency, np.ones(adjacency.shape[0]), directed)

    def merged(self, groups: np.ndarray) -> Self:
        sizes = np.bincount(groups + 1, self.sizes)[1:]
        return type(self)(quotient(self.arcs, groups), sizes, self.directed)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sent(self) -> np.ndarray:
        return self.arcs.sum(axis=1)

    @cached_property
    def received(self) -> np.ndarray:
        return self.arcs.sum(axis=0)

    @cached_property
    def inside(self) -> np.ndarray:
        return self.arcs.diagonal()

    @cached_property
    def total(self) -> float:
        return float(self.sent.sum())

    @cached_property
    def expected(self) -> np.ndarray:
        """What the degrees alone would put inside each community."""
        return self.sent * self.received / self.total

    @cached_property
    def links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ends and weights of the arcs between communities; without direction, each once."""
        rows, columns = entry_rows(self.arcs), self.arcs.indices
        kept = np.flatnonzero(rows != columns if self.directed else rows < columns)
        return rows[kept], columns[kept], self.arcs.data[kept]

    @property
    def modularity(self) -> float:
        return float((self.inside - self.expected).sum() / self.total)

    @property
    def outer_rate(self) -> float:
        """The weight between communities, over what the degrees alone would put there."""
        return (self.total - self.inside.sum() + 0.5) / (self.total - self.expected.sum() + 0.5)

    @property
    def entropy(self) -> float:
        """Of the community at a random end of a random edge."""
        return float(entr((self.sent + self.received) / (2 * self.total)).sum())

    @cached_property
    def evidence(self) -> float:
        """The log Bayes factor against one community."""
        return self.edge_evidence - self.naming_cost

    @property
    def naming_cost(self) -> float:
        """Nats to state the sizes and then the members, whatever the communities' order."""
        n, k = self.sizes.sum(), len(self)
        sizes = gammaln(n) - gammaln(k) - gammaln(n - k + 1)
        return float(sizes + gammaln(n + 1) - gammaln(self.sizes + 1).sum() - gammaln(k + 1))

    @cached_property
    def edge_evidence(self) -> float:
        """The same for a partition that costs nothing to name."""
        if len(self) == 1:
            return 0.0
        share = self._share
        exposure = share * self.expected + 1e-12
        mean = (self.inside.sum() + 0.5) / self.total * share * (self.sent + self.received) / 2
        within = max(
            (_seen(share * self.inside, exposure, mean + 1e-12, a) + _unseen(mean, a)).sum()
            for a in _SHAPES
        )
        return float(within + share * (self._between(_SHAPES) + self.total))

    @property
    def mixes_evenly(self) -> bool:
        """Whether one rate for all pairs of communities loses under 3% of the evidence."""
        uneven = self._between(_SHAPES) - self._between(_SHAPES[-1:])
        return self._share * uneven < 0.03 * self.evidence

    @property
    def _share(self) -> float:
        """An undirected edge is stored twice."""
        return 1.0 if self.directed else 0.5

    def _between(self, shapes: tuple[float, ...]) -> float:
        """Over ordered pairs of different communities; those without arcs are summed in bins."""
        rows, columns, counts = self.links
        rate = self.outer_rate
        means = self.sent[rows] * self.received[columns] * (rate / self.total)
        (sent, senders), (received, receivers) = _bins(self.sent), _bins(self.received)
        every, tally = np.outer(sent, received) * rate / self.total, np.unique_counts(counts)
        return max(
            (_rising(tally.values, a) @ tally.counts + counts @ np.log(rate / (means + a)))
            / self._share
            + senders @ _unseen(every, a) @ receivers
            - _unseen(rate * self.expected, a).sum()
            for a in shapes
        )


def _unseen(mean: np.ndarray, shape: float) -> np.ndarray:
    """The log chance of a count of zero, when its Poisson mean is Gamma with this mean."""
    return -shape * np.log1p(mean / shape)


def _seen(count: np.ndarray, exposure: np.ndarray, mean: np.ndarray, shape: float) -> np.ndarray:
    """What a count adds to `_unseen`, less the terms that it has at a rate of one."""
    return _rising(count, shape) + count * np.log(mean / exposure / (mean + shape))


def _rising(count: np.ndarray, shape: float) -> np.ndarray:
    return gammaln(count + shape) - gammaln(shape)


def _bins(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Typical values and how many of each there are; many values are binned to within 5%."""
    if len(values) < _EXACT_BELOW:
        return values, np.ones(len(values))
    _, bins, counts = np.unique(np.rint(20 * np.log(values + 1e-9)), False, True, True)
    return np.bincount(bins, values) / counts, counts
