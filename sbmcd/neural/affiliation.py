"""Trains the network that corrects the odds of further memberships, on the overlapping block model.

It minimises the negative evidence lower bound. Memberships are drawn through the binary concrete
relaxation (Maddison, Mnih and Teh 2017), and the non-edges are summed in closed form.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from sbmcd.config.fit import Settings
from sbmcd.core.membership import entry_rows
from sbmcd.model.affiliation import Joins
from sbmcd.neural.training import train

_HIDDEN, _TEMPERATURE = 16, 0.5
_SUREST = 6.0
"""Surer odds would get no gradient."""


def train_correction(
    joins: Joins,
    labels: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of relu([descriptors, 1] @ first) @ second, which begins at 0."""
    inputs = _floats(np.column_stack([joins.descriptors, np.ones(len(joins.odds))]))
    first = nn.Parameter(_floats(rng.uniform(-0.5, 0.5, (inputs.shape[1], _HIDDEN))))
    second = nn.Parameter(torch.zeros(_HIDDEN))
    start, prior = _floats(joins.odds.clip(-_SUREST, _SUREST)), _floats(joins.prior)
    likelihood = Likelihood(joins, labels)

    def loss() -> Tensor:
        logits = start + (inputs @ first).relu() @ second
        drawn = ((logits + _floats(rng.logistic(size=len(start)))) / _TEMPERATURE).sigmoid()
        entropy = binary_cross_entropy_with_logits(logits, logits.sigmoid(), reduction="sum")
        return -(likelihood(drawn) + logits.sigmoid() @ prior + entropy) / len(start)

    train(
        nn.ParameterList([first, second]),
        loss,
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        epochs=settings.most_epochs,
        early_stopping=False,
    )
    return first.detach().numpy(), second.detach().numpy()


class Likelihood:
    """The Poisson log-likelihood of the edges given the further memberships, up to a constant.

    Only edges at a node that may join anything are read.
    """

    def __init__(self, joins: Joins, labels: np.ndarray) -> None:
        links = joins.links
        placed, degrees = np.flatnonzero(labels >= 0), links.sum(axis=1)
        nodes, communities = np.r_[joins.nodes, placed], np.r_[joins.communities, labels[placed]]
        places = sparse.csr_array((np.arange(len(nodes)) + 1, (nodes, communities)))
        places.resize(len(labels), len(joins.density))
        is_open = np.isin(np.arange(len(labels)), joins.nodes)
        edges = sparse.triu(links, format="coo")
        kept = is_open[edges.row] | is_open[edges.col]
        sources, targets = edges.row[kept], edges.col[kept]
        own, other = places[sources], places[targets]
        shared = [
            a.multiply(b.sign()).tocsr().sorted_indices() for a, b in [(own, other), (other, own)]
        ]
        self.edges = _indices(entry_rows(shared[0]))
        self.ends = [_indices(each.data - 1) for each in shared]
        self.counts, self.communities = _floats(edges.data[kept]), _indices(communities)
        self.outer = _floats(joins.outer_rate * degrees[sources] * degrees[targets])
        self.scale = _floats(joins.activity[nodes] * np.sqrt(joins.density[communities]))
        self.firsts, self.totals = torch.ones(len(placed)), torch.zeros(len(joins.density))

    def __call__(self, further: Tensor) -> Tensor:
        strengths = torch.cat([further, self.firsts]) * self.scale
        one, other = (strengths.index_select(0, ends) for ends in self.ends)
        rates = self.outer.index_add(0, self.edges, one * other)
        totals = self.totals.index_add(0, self.communities, strengths)
        return self.counts @ rates.log() - (totals @ totals - strengths @ strengths) / 2


def _floats(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _indices(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.int64)
