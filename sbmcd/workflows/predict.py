"""From a model and a graph to communities."""

from dataclasses import fields, replace

import numpy as np
from scipy import sparse

from sbmcd.blockmodel.columns import unfold
from sbmcd.blockmodel.cores import Cores
from sbmcd.blockmodel.overlap import further_memberships
from sbmcd.blockmodel.prototypes import Prototypes
from sbmcd.blockmodel.refinement import STEPS, BlockModel, probabilities, refine
from sbmcd.compute.threads import on_machine
from sbmcd.config.fit import Machine
from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Graph
from sbmcd.core.membership import entry_rows, one_hot
from sbmcd.core.model import Model
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError, SbmcdError
from sbmcd.neural.device import within_memory
from sbmcd.neural.network import Network
from sbmcd.workflows.view import View, view_of

_PAPER_OVERLAP = 0.5
"""Without a start, a node joins each community that has this share of its top probability."""


def predict(
    model: Model, graph: Graph, machine: Machine, observer: Observer = SILENT
) -> Assignment:
    """On the training graph this repeats the fit's answer, unless it is asked to use a GPU."""
    with on_machine(machine, graph.team), observer.stage("Assigning"):
        view = checked_view(model, graph)
        logits = network_logits(model, view, machine.device)
        _, memberships = soft_memberships(model, view, logits, observer)
        return assignment(model, graph, view, memberships).reordered(model.parts["output"]["order"])


def checked_view(model: Model, graph: Graph) -> View:
    """Refuses a graph of which the model can say nothing."""
    if graph.directed != model.directed:
        kind = "directed" if model.directed else "undirected"
        raise InputError(f"The model is for {kind} graphs, and this graph is not one.")
    if model.encoding is not None and graph.features is None:
        raise InputError("The model needs features. Give --features, with the fit's columns.")
    view = view_of(graph, model)
    if not view.placed.any():
        raise InputError(
            "The model knows none of these nodes and uses no features, so it cannot place "
            f"them. It has ids such as '{model.ids[0]}'; this graph has '{graph.ids[0]}'."
        )
    return view


def network_logits(model: Model, view: View, device: str = "cpu") -> np.ndarray:
    outputs = network_outputs(model, view, device)
    if "prototypes" in model.parts:
        return Prototypes(**model.parts["prototypes"]).logits(outputs)
    return outputs


def network_outputs(model: Model, view: View, device: str) -> np.ndarray:
    device = "cpu" if device == "auto" else device
    weights, width = model.parts["network"], int(model.parts["output"]["width"])
    start = weights if model.settings.has_start else None

    def run(device: str) -> np.ndarray:
        network = Network(
            view.inputs, width, start, model.settings, device, np.random.default_rng(0)
        )
        network.weights = weights
        return network.logits()

    logits = within_memory(run, device, view.inputs.team, SILENT)
    if not np.isfinite(logits).all():
        raise SbmcdError("The network's output is not finite. Rescale very large features.")
    return logits


def soft_memberships(
    model: Model, view: View, logits: np.ndarray, observer: Observer
) -> tuple[Model, np.ndarray]:
    """Nodes x the network's columns. A model that has no block models yet gains them."""
    if not model.settings.refine:
        return model, probabilities(logits)
    names = [field.name for field in fields(BlockModel)]
    stored = [model.parts["blocks"][name] for name in names] if "blocks" in model.parts else [()]
    with observer.stage("Refining", len(stored[0]) or STEPS) as advance:
        given = list(map(BlockModel, *stored))
        memberships, steps = view.inputs.team.led(
            lambda: refine(view.witnesses, logits, given, advance)
        )
    blocks = {name: np.stack([getattr(step, name) for step in steps]) for name in names}
    return replace(model, parts=model.parts | {"blocks": blocks}), memberships


def hard_labels(model: Model, view: View, memberships: np.ndarray) -> np.ndarray:
    """Each node's community, as the start numbers them, or -1."""
    columns = _columns(model)
    labels = np.unique(columns, return_index=True)[1][memberships.argmax(axis=1)]
    if view.start is not None and model.settings.structure == "assortative":
        near = unfold(memberships, columns, view.inputs.links, view.start)
        labels = np.where(near >= 0, near, labels)
    elif view.start is not None:
        alone = (np.diff(view.inputs.links.indptr) == 0) & (view.start >= 0)
        labels = np.where(alone, view.start, labels)
    labels[~view.placed] = -1
    if "pinned" in model.parts["output"]:
        pinned = np.append(model.parts["output"]["pinned"], -1)[view.known]
        labels = np.where(pinned >= 0, pinned, labels)
    return labels


def _cover(model: Model, view: View, memberships: np.ndarray) -> sparse.csr_array:
    """Nodes x the start's communities, holding each membership's confidence."""
    labels, columns = hard_labels(model, view, memberships), _columns(model)
    confidence = memberships[np.arange(len(labels)), columns[labels]].astype(np.float64)
    first = one_hot(labels, len(columns), confidence)
    if not model.settings.overlap:
        return first
    if model.settings.has_start:
        further = further_memberships(view.inputs.links, labels, len(columns))
    else:
        shares = memberships / np.maximum(confidence, 1e-9)[:, None]
        shares[np.arange(len(labels)), labels] = 0
        held = np.isin(columns, labels) & (labels >= 0)[:, None]
        further = sparse.csr_array(np.minimum(shares, 1) * (held & (shares >= _PAPER_OVERLAP)))
    if "cores" in model.parts:
        cores = Cores(**model.parts["cores"]).memberships(view.inputs.links, view.known)
        further = sparse.hstack([further, cores], "csr")
        first.resize(further.shape)
    further.data *= confidence[entry_rows(further)] * (labels >= 0)[entry_rows(further)]
    return first + further


def assignment(model: Model, graph: Graph, view: View, memberships: np.ndarray) -> Assignment:
    """Under the start's community numbers. Any cores come after those, and have no column."""
    cover, columns = _cover(model, view, memberships), _columns(model)
    columns = np.pad(columns, (0, cover.shape[1] - len(columns)), constant_values=-1)
    return Assignment(graph.ids, cover, memberships, columns)


def _columns(model: Model) -> np.ndarray:
    if "start" in model.parts:
        return model.parts["start"]["columns"]
    return np.arange(int(model.parts["output"]["width"]))
