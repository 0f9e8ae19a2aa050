"""Mean-field inference with a rate for each two communities, held near a network's answer.

A node's log odds of community r add up

    anchor * the network's logit + ln(share of r)
    + the features' weight * ln Normal(its components; mean of r, one shared covariance)
    + its edges' weight * the sum over its arcs of ln(rate between r and the other end's community)

Rates are relative to what the degrees predict, so the non-edges' term is the same for every r.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.compute.memory import aligned
from sbmcd.compute.products import inner, product
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.constants import ANCHOR, RIDGE, SUREST
from sbmcd.core.membership import one_hot, renumber
from sbmcd.model.evidence import Observations

STEPS = 10
_SETTLED = 0.001


@dataclass(frozen=True)
class Context:
    """What is known of each node."""

    adjacency: sparse.csr_array
    directed: bool
    components: np.ndarray
    """Nodes x d with mean 0 and unit covariance; d is 0 without features."""
    edge_weights: np.ndarray | float = 1.0
    feature_weight: float = 1.0
    size_weight: float = 1.0
    held: np.ndarray | None = None
    """The nodes whose logits stand."""

    def messages(self, memberships: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Ways x nodes x k: each node's arcs to each community, and if directed, from each."""
        out = aligned(len(self._ways), *memberships.shape) if out is None else out
        for arcs, into in zip(self._ways, out, strict=True):
            product(arcs, memberships, into)
        return out

    @cached_property
    def _ways(self) -> list[sparse.csr_array]:
        return [self.adjacency, self.adjacency.T.tocsr()] if self.directed else [self.adjacency]


@dataclass(frozen=True)
class BlockModel:
    log_rates: np.ndarray
    """Turns a node's messages into log odds."""
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def estimate(cls, context: Context, memberships: np.ndarray, messages: np.ndarray) -> Self:
        """The parameters that best fit these soft memberships."""
        arcs = inner(memberships, messages[0])
        arrays = log_rates(arcs, context.directed), *_gaussian(context, memberships)
        # Laid out as a saved model's arrays are, since the layout can change a product's last bit.
        return cls(*map(np.ascontiguousarray, arrays))

    def log_odds(self, context: Context, messages: np.ndarray, rows: slice) -> np.ndarray:
        odds, weights = np.hstack(list(messages[:, rows])) @ self.log_rates, context.edge_weights
        odds *= weights[rows] if isinstance(weights, np.ndarray) else weights
        odds += self.offsets
        return odds + context.components[rows] @ self.slopes if len(self.slopes) else odds


def log_rates(arcs: np.ndarray, directed: bool) -> np.ndarray:
    """From the weight of the arcs between communities, k x k."""
    expected = np.outer(arcs.sum(axis=1), arcs.sum(axis=0)) / max(arcs.sum(), 1e-9)
    rates = np.log((arcs + 0.1) / (expected + 0.1))
    return np.vstack([rates.T, rates]) if directed else rates.T


def mean_field(
    context: Context,
    logits: np.ndarray,
    given: Sequence[BlockModel] = (),
    steps: int = STEPS,
    anchor: float = ANCHOR,
) -> tuple[np.ndarray, list[BlockModel]]:
    """Log odds, and each step's model. Given those again, it repeats the steps.

    Without them each step estimates its own, which is EM, until hardly a node changes community.
    """
    memberships = by_rows(lambda rows: probabilities(logits[rows]), *logits.shape)
    models, messages = list(given), context.messages(memberships)
    for step in range(len(given) or steps):
        if step:
            context.messages(memberships, out=messages)
        if not given:
            models.append(BlockModel.estimate(context, memberships, messages))

        def update(rows: slice, model: BlockModel = models[step]) -> int:
            """A half step, since all nodes move at once. The odds take the messages' place."""
            own, odds = logits[rows], model.log_odds(context, messages, rows)
            odds += anchor * np.maximum(own - _row_max(own), -SUREST)
            if (held := context.held) is not None:
                held = held[slice(*held.searchsorted([rows.start, rows.stop]))] - rows.start
                odds[held] = own[held]
            moves = np.count_nonzero(odds.argmax(axis=1) != memberships[rows].argmax(axis=1))
            messages[0, rows] = odds
            memberships[rows] += probabilities(odds)
            memberships[rows] /= 2
            return int(moves)

        moves = sum(in_chunks(update, *logits.shape))
        if not given and step and moves < _SETTLED * len(logits):
            break
    return messages[0], models


def general_blocks(observed: Observations, labels: np.ndarray, steps: int) -> np.ndarray:
    """The labels after EM on the edges, where blocks need not be denser inside."""
    if not (steps and observed.edges):
        return labels
    blocks = observed.edges.blocks
    context = Context(blocks.arcs, blocks.directed, np.empty((len(labels), 0), np.float32))
    logits = SUREST * one_hot(labels).astype(np.float32).toarray()
    return renumber(mean_field(context, logits, steps=2 * steps, anchor=0)[0].argmax(axis=1))


def _gaussian(context: Context, memberships: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets of each community's log odds given the components."""
    components = context.components
    sizes = inner(memberships, np.ones(len(memberships), memberships.dtype)) + 1e-6
    shares, centres = sizes / len(memberships), inner(memberships, components) / sizes[:, None]
    spread = (1 + RIDGE) * np.eye(centres.shape[1]) - (centres.T * shares) @ centres
    slopes = context.feature_weight * np.linalg.solve(spread, centres.T).astype(np.float32)
    return slopes, context.size_weight * np.log(shares) - 0.5 * (centres.T * slopes).sum(axis=0)


def probabilities(logits: np.ndarray) -> np.ndarray:
    """Softmax, with a floor that keeps clear of slow denormal numbers."""
    odds = np.exp(np.maximum(logits - _row_max(logits), -30))
    odds /= np.einsum("ij->i", odds)[:, None]
    return odds


def _row_max(values: np.ndarray) -> np.ndarray:
    """NumPy's `max` along short rows is several times slower than this."""
    return np.take_along_axis(values, values.argmax(axis=1, keepdims=True), axis=1)
