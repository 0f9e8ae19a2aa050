"""What a network reads and is trained on, as arrays. This module needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sbmcd.core.graph import Matrix

type Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Inputs:
    values: Matrix
    """Nodes x columns."""
    links: sparse.csr_array
    """Row u holds the nodes that u hears from."""
    start: tuple[Matrix, ...] = ()
    """A start's logits: those from around each node, and those for its own label."""
    features: Matrix | None = None
    """What a variational model may reconstruct."""


@dataclass(frozen=True)
class Target:
    """What the loss explains."""

    arcs: sparse.csr_array
    components: np.ndarray
    feature_share: float = 0.0
    """Of the start's evidence. It sets the balance between the two."""
    entropy_price: float = 0.0
    """What a nat of the communities' entropy costs, as a share of the start's gain."""
    negative: sparse.csr_array | None = None
    """The strengths of the negative ties, if there are any."""
    labels: np.ndarray | None = None
    """Nodes x columns, if the user knows some nodes' groups: the weights of a cross-entropy."""


@dataclass(frozen=True)
class Validation:
    """Nodes that only decide when to stop."""

    nodes: np.ndarray
    """Marks them."""
    cost: Callable[[np.ndarray], float] | None = None
    """Of their likeliest communities. Without one, their loss decides."""
