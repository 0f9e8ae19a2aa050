"""The names of a model file's arrays. They are those of the format, and not of the code."""

from dataclasses import fields
from typing import Any

import numpy as np

from sbmcd.preprocess.components import Components
from sbmcd.preprocess.node_inputs import NodeInputs
from sbmcd.preprocess.preparation import Preparation
from sbmcd.preprocess.scaling import Scaling
from sbmcd.preprocess.smoothing import Smoothing
from sbmcd.preprocess.weights import Tempering
from sbmcd.stages.affiliation import Affiliation
from sbmcd.stages.labelling import Labelling
from sbmcd.stages.levels import Levels
from sbmcd.stages.network import TrainedNetwork
from sbmcd.stages.node_sets import NodeSets
from sbmcd.stages.prototypes import Prototypes
from sbmcd.stages.refinement import Refinement
from sbmcd.stages.start import Discriminant, Start

type Arrays = dict[str, np.ndarray]

STAGES = "preparation", "labelling", "start", "network", "prototypes", "refinement", "levels"
"""In the order of a `Model`'s fields."""
_LAYOUT: dict[str, tuple[type, str]] = {
    "preparation": (
        Preparation,
        "weights ignores_direction assortative imputes_blank_rows scaling components node_inputs",
    ),
    "weights": (Tempering, "power unit"),
    "scaling": (Scaling, "centres units gains is_count"),
    "components": (Components, "axes origin directional mean whitening"),
    "node_inputs": (NodeInputs, "width mean spread table"),
    "start": (
        Start,
        "labels columns local loyalty log_rates discriminant discriminant_weight checksum "
        "aversion held",
    ),
    "discriminant": (Discriminant, "smoothing slopes offsets"),
    "smoothing": (Smoothing, "stretch depths directional mean axes"),
    "network": (TrainedNetwork, "width parameters"),
    "parameters": (dict, ""),
    "prototypes": (Prototypes, "directions effective_dimensions"),
    "refinement": (Refinement, "log_rates slopes offsets edge_weight damping"),
    "labelling": (Labelling, "order pinned cores sharpness affiliation given"),
    "levels": (Levels, "cells parents paths answer numbers centres"),
    "cores": (NodeSets, "starts members"),
    "given": (NodeSets, "starts members"),
    "affiliation": (Affiliation, "first second"),
}
"""Each group's class, and a name for each of its fields in order. A name may be another group's."""


def to_arrays(group: str, stage: Any) -> Arrays:
    """Under names of the form GROUP/NAME. What is None is left out."""
    if stage is None:
        return {}
    if isinstance(stage, dict):
        return {f"{group}/{name}": np.array(each, order="C") for name, each in stage.items()}
    arrays: Arrays = {}
    for name, field in zip(_LAYOUT[group][1].split(), fields(stage), strict=True):
        value = getattr(stage, field.name)
        if name in _LAYOUT:
            arrays |= to_arrays(name, value)
        elif value is not None:
            arrays[f"{group}/{name}"] = np.array(value, order="C")
    return arrays


def from_arrays(group: str, arrays: Arrays) -> Any:
    """The stage, or None if there are no arrays of it."""
    (kind, names), own = _LAYOUT[group], group_of(group, arrays)
    if not own or kind is dict:
        return own or None
    plain = {name: each if each.ndim else each.item() for name, each in own.items()}
    return kind(*(from_arrays(n, arrays) if n in _LAYOUT else plain.get(n) for n in names.split()))


def group_of(group: str, arrays: Arrays) -> Arrays:
    prefix = f"{group}/"
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
