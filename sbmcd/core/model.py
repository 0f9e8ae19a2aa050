"""What a fit leaves behind."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from sbmcd.config.fit import Settings
from sbmcd.core.assignment import Assignment

Part: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class Model:
    """All that is needed to assign the nodes of a graph."""

    settings: Settings
    directed: bool
    encoding: dict[str, Any] | None
    """How feature files become columns; None if the model uses no features."""
    ids: pa.Array
    """The training nodes. Arrays with an entry per node follow this order."""
    parts: dict[str, Part]
    """The arrays of each stage, by the stage's name. A stage that did not run has none."""


@dataclass(frozen=True)
class Result:
    """A fit's communities, its model, and how it went."""

    membership: Assignment
    model: Model
    start: str | None
    """What the start was found from: `edges` or `features`."""
    device: str
    losses: list[float]
    seconds: dict[str, float]
    beat_rewirings: bool = False
    """Whether the edges were put to the rewiring test, for want of evidence, and passed it."""
    agreement: float | None = None
    """The mean NMI between the trials, if there were several."""
