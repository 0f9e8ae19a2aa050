"""The paper's protocol (Appendix A): train without the test nodes, then score only them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.metrics.covers import onmi
from sbmcd.metrics.structure import modularity

_THRESHOLDS = np.arange(1, 20) / 20


@dataclass(frozen=True)
class Split:
    seen: Graph
    """The subgraph of the training and the validation nodes."""
    validation: np.ndarray
    """Marks nodes of `seen`."""
    test: np.ndarray
    """Marks nodes of the whole graph."""

    @classmethod
    def draw(cls, graph: Graph, validation_share: float, test_share: float, seed: int) -> Self:
        """It depends on the seed alone, so all losses of a trial share it."""
        rank = np.random.default_rng([seed, 1]).permutation(graph.nodes) / graph.nodes
        test, training = rank < test_share, rank >= test_share + validation_share
        if not graph.adjacency[training][:, training].nnz:
            raise InputError(
                "The training nodes of the paper's split have no edge among them. Lower "
                "--validation-share and --test-share, or use the default preset."
            )
        return cls(graph.among(~test), ~training[~test], test)

    def modularity_cost(self) -> Callable[[np.ndarray], float]:
        """Of the validation nodes' communities. It stands in for accuracy, which needs labels."""
        among = replace(self.seen, features=None).among(self.validation)
        return lambda labels: -modularity(among, labels)

    def threshold(self, fitted: Assignment, truth: Membership) -> float:
        """The share of a node at which its memberships agree best with the validation labels."""
        place = positions(fitted.ids, truth.ids)[self.validation]
        nobody = sparse.csr_array((1, truth.matrix.shape[1]))
        known = sparse.vstack([truth.matrix, nobody], format="csr")[place]
        scores = [onmi(cut(fitted, each).matrix[self.validation], known) for each in _THRESHOLDS]
        return float(_THRESHOLDS[np.argmax(scores)])

    def tested(self, found: Membership) -> Membership:
        return Membership(found.ids.filter(self.test), found.matrix[self.test], sides=found.sides)


def cut(found: Assignment, threshold: float) -> Membership:
    """Each node in every community that has at least this share of it."""
    matrix = sparse.csr_array(found.beliefs * (found.beliefs >= threshold))
    return Membership(found.ids, matrix, sides=found.sides)
