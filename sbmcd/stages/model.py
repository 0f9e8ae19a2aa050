"""What a fit leaves behind."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from sbmcd.config.fit import Settings
from sbmcd.core.assignment import Assignment
from sbmcd.core.sides import Sides
from sbmcd.preprocess.preparation import Preparation
from sbmcd.search.partition import Verdict
from sbmcd.stages.labelling import Labelling
from sbmcd.stages.network import TrainedNetwork
from sbmcd.stages.prototypes import Prototypes
from sbmcd.stages.refinement import Refinement
from sbmcd.stages.start import Start


@dataclass(frozen=True)
class Model:
    """All that is needed to assign the nodes of a graph. A stage that did not run is None."""

    settings: Settings
    directed: bool
    encoding: dict[str, Any] | None
    """How feature files become columns; None if the model uses no features."""
    ids: pa.Array
    """The nodes of the fit. Arrays with an entry per node follow this order."""
    sides: Sides | None = field(default=None, kw_only=True)
    """Of a two-mode graph."""
    preparation: Preparation
    labelling: Labelling
    start: Start | None = None
    network: TrainedNetwork | None = None
    prototypes: Prototypes | None = None
    refinement: Refinement | None = None


@dataclass(frozen=True)
class Result:
    """A fit's communities, its model, and how it went."""

    membership: Assignment
    model: Model
    verdict: Verdict
    device: str
    losses: list[float]
    seconds: dict[str, float]
    agreement: float | None = None
    """The mean NMI between the trials, if there were several."""
