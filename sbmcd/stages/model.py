"""What a fit leaves behind."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sbmcd.config.fit import Settings
from sbmcd.core.assignment import Assignment
from sbmcd.core.guide import UNGUIDED, Guide
from sbmcd.core.sides import Sides
from sbmcd.preprocess.preparation import Preparation
from sbmcd.search.partition import Verdict
from sbmcd.stages.labelling import Labelling
from sbmcd.stages.levels import Levels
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
    groups: tuple[str, ...] | None = field(default=None, kw_only=True)
    """If some nodes were known, the name of each community's group, or an empty one."""
    answer: np.ndarray | None = field(default=None, kw_only=True)
    """The strongest community of each node of the fit. Format 1 lacks it."""
    preparation: Preparation
    labelling: Labelling
    start: Start | None = None
    network: TrainedNetwork | None = None
    prototypes: Prototypes | None = None
    refinement: Refinement | None = None
    levels: Levels | None = None

    @property
    def k(self) -> int:
        if self.levels:
            return len(np.unique(self.levels.paths[:, self.levels.answer]))
        return int(np.count_nonzero(self.labelling.order >= 0))


@dataclass(frozen=True)
class Result:
    """A fit's communities, its model, and how it went."""

    membership: Assignment
    model: Model
    verdict: Verdict
    device: str
    losses: list[float]
    seconds: dict[str, float]
    stabilities: np.ndarray | None = None
    """Of each community, if a search proposed them."""
    contradicted: dict[int, str | None] = field(default_factory=dict)
    """For each known node that the data would put elsewhere, that group; None for a new one."""
    guide: Guide = UNGUIDED
    agreement: float | None = None
    """The mean NMI between the trials, if there were several."""

    def reordered(self, order: np.ndarray) -> Self:
        """With `order[i]` as community i, in the model too. -1 leaves the number i unused."""
        model, membership = self.model, self.membership.reordered(order)
        if stage := model.levels:
            model = replace(model, levels=stage.reordered(order))
            if membership.levels is not None:
                levels = membership.levels.copy()
                levels[:, stage.answer] = membership.labels
                membership = replace(membership, levels=levels)
        else:
            numbers = np.append(model.labelling.order, -1)[order]
            model = replace(model, labelling=replace(model.labelling, order=numbers))
        stabilities = None if self.stabilities is None else np.append(self.stabilities, 0)[order]
        return replace(self, membership=membership, model=model, stabilities=stabilities)
