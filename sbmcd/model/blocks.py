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
from scipy.special import gammaln

from sbmcd.cluster.quotient import quotient
from sbmcd.constants import RATE_SHAPES
from sbmcd.core.membership import entry_rows

_EXACT_BELOW = 256


@dataclass(frozen=True)
class BlockCounts:
    """A graph seen through a partition. In an adjacency matrix, each node is on its own."""

    arcs: sparse.csr_array
    """k x k: the weight of the arcs from each community to each."""
    directed: bool

    def merged(self, groups: np.ndarray) -> Self:
        return type(self)(quotient(self.arcs, groups), self.directed)

    def __len__(self) -> int:
        return self.arcs.shape[0]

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
    def outer_rate(self) -> float:
        """The weight between communities, over what the degrees alone would put there."""
        return (self.total - self.inside.sum() + 0.5) / (self.total - self.expected.sum() + 0.5)

    @property
    def evidence(self) -> float:
        """The log Bayes factor of these communities against one."""
        if len(self) == 1 or not self.total:
            return 0.0
        share = self._share
        exposure = share * self.expected + 1e-12
        mean = (self.inside.sum() + 0.5) / self.total * share * (self.sent + self.received) / 2
        within = max(
            (_seen(share * self.inside, exposure, mean + 1e-12, a) + _unseen(mean, a)).sum()
            for a in RATE_SHAPES
        )
        return float(within + share * (self._between() + self.total))

    @property
    def _share(self) -> float:
        """An undirected edge is stored twice."""
        return 1.0 if self.directed else 0.5

    def _between(self) -> float:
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
            for a in RATE_SHAPES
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
