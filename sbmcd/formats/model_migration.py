"""Turns the arrays of a model of format 1 into those of format 2, with the same answers."""

from typing import Any

import numpy as np

from sbmcd.config.fit import Settings
from sbmcd.formats.model_layout import Arrays, group_of
from sbmcd.preprocess.preparation import takes_weights_as_counts

_DIRECTIONAL_FROM = 12
"""Format 1 gave length 1 to rows of this many dimensions."""
_UNCHANGED = "scaling", "smoothing", "node_inputs", "prototypes", "cores", "weights"


def from_format_1(arrays: Arrays, settings: Settings, directed: bool, nodes: int) -> Arrays:
    def old(group: str) -> dict[str, Any]:
        return group_of(group, arrays)

    new = {group: old(group) for group in _UNCHANGED}
    output, parameters, ignores_direction = old("output"), old("network"), bool(old("direction"))
    new["preparation"] = {
        "ignores_direction": ignores_direction,
        "assortative": settings.structure == "assortative",
        "imputes_blank_rows": False,
    }
    if not (new["weights"] or takes_weights_as_counts(settings)):
        new["weights"] = {"power": 0.0, "unit": 1.0}
    if scaling := new["scaling"]:
        scaling["is_count"] = np.full(len(scaling["units"]), scaling["is_bag"])
        axes = old("descriptors")["axes"]
        new["components"] = old("descriptors") | {"directional": _directional(axes)}
    if new["prototypes"]:
        new["prototypes"]["effective_dimensions"] = old("codes")["effective"]
    # The gin encoder also saved its epsilon, a constant 0.
    parameters = {n: each for n, each in parameters.items() if not n.endswith(".messages.eps")}
    width = int(output.pop("width"))
    output["sharpness"] = 1.0
    new |= {"labelling": output, "network": {"width": width}, "parameters": parameters}

    balance = {"edge_weight": 1.0, "damping": 0.0}
    if settings.has_start:
        centres, offsets, trust = map(parameters.pop, ("centres", "offsets", "trust"))
        del parameters["feature_weight"], parameters["is_redundant"]
        parameters["reach"] = trust
        if smoothing := new["smoothing"]:
            smoothing["directional"] = [_directional(smoothing[n]) for n in ("stretch", "axes")]
            new["discriminant"] = {"slopes": centres, "offsets": offsets}
            balance = {"edge_weight": old("balance")["trust"], "damping": 0.5}
            start = {"labels": np.full(nodes, -1), "columns": np.arange(width), "local": False}
            centres = np.zeros(((1 + directed) * width, width), np.float32)
        else:
            start = old("start") | {"local": settings.structure == "assortative"}
        weights = {"loyalty": 0.0, "discriminant_weight": float(bool(smoothing))}
        new["start"] = start | weights | {"log_rates": centres}
    if blocks := old("blocks"):
        new["refinement"] = blocks | balance
    if ignores_direction:  # Format 1 had half of each edge in either direction.
        for stage in filter(None, (new["start"], new.get("refinement"))):
            stage["log_rates"] = np.mean(np.split(stage["log_rates"], 2, axis=-2), axis=0)
    return {f"{g}/{name}": np.asarray(a) for g, group in new.items() for name, a in group.items()}


def _directional(axes: np.ndarray) -> bool:
    return bool(axes.shape[1] >= _DIRECTIONAL_FROM)
