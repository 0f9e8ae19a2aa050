"""How often a node's community is right, as far as can be told without the truth."""

import numpy as np

from sbmcd.core.membership import renumber
from sbmcd.model.moves import move_nodes
from sbmcd.preprocess.sampling import sample_of
from sbmcd.search.nesting import majorities
from sbmcd.search.search import Search


def kept_share(search: Search, labels: np.ndarray, rng: np.random.Generator) -> float:
    """The share of nodes that keep their community in draws from the model's posterior.

    Where the model is true, the truth is one more such draw. The first sweeps are burn-in.
    """
    labels = drawn = renumber(labels)
    held, shares = np.ones(len(labels), bool), []
    held[sample_of(np.flatnonzero(labels >= 0))] = False
    for _ in range(search.budget.sweeps + 1):
        drawn = move_nodes(search.observed, drawn, 1, search.features, held, rng=rng)
        shares.append(np.mean(majorities(drawn, labels)[drawn[~held]] == labels[~held]))
    return float(np.mean(shares[len(shares) // 2 :]))
