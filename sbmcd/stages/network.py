"""The trained network. Torch is imported only if one is trained or run."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sbmcd.compute.products import scaled
from sbmcd.config.fit import Settings
from sbmcd.constants import VOTED_LOSS_WEIGHT
from sbmcd.core.guide import UNGUIDED, Guide
from sbmcd.core.membership import one_hot
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import SbmcdError
from sbmcd.neural.inputs import Inputs, Target, Validation, Weights
from sbmcd.neural.sample import TrainingSample, is_large
from sbmcd.neural.world import ALONE, World
from sbmcd.preprocess.preparation import Prepared
from sbmcd.stages.start import Start, StartLogits


@dataclass(frozen=True)
class Job:
    """How a fit or a prediction is to run."""

    settings: Settings
    device: str = "cpu"
    world: World = ALONE
    observer: Observer = SILENT
    validation: Validation | None = None
    guide: Guide = UNGUIDED


@dataclass(frozen=True)
class Training:
    """How it went."""

    device: str = "cpu"
    losses: list[float] = field(default_factory=list)
    seconds: float = 0.0
    codes: np.ndarray | None = None
    """A variational model's, nodes x latent."""


@dataclass(frozen=True)
class TrainedNetwork:
    width: int
    weights: Weights

    @classmethod
    def fit(
        cls, inputs: Inputs, target: Target, width: int, job: Job, rng: np.random.Generator
    ) -> tuple[Self, Training]:
        from sbmcd.neural.device import within_memory
        from sbmcd.neural.network import Network

        def train(device: str) -> tuple[Self, Training]:
            network = Network(inputs, width, job.settings, device, deepcopy(rng), job.world)
            history = network.train(target, job.observer, job.validation)
            codes = network.codes() if job.settings.variational else None
            training = Training(network.device.type, history.losses, history.seconds, codes)
            return cls(width, network.weights), training

        return within_memory(train, job.device, job.world, job.observer)

    def apply(self, inputs: Inputs, job: Job) -> np.ndarray:
        """Logits; of a variational model, vectors. It stays on the CPU unless told otherwise."""
        from sbmcd.neural.device import within_memory
        from sbmcd.neural.network import Network

        def run(device: str) -> np.ndarray:
            rng = np.random.default_rng(0)
            network = Network(inputs, self.width, job.settings, device, rng, job.world)
            network.weights = self.weights
            return network.logits()

        device = "cpu" if job.device == "auto" else job.device
        if not np.isfinite(logits := within_memory(run, device, job.world, SILENT)).all():
            raise SbmcdError("The network's output is not finite. Rescale very large features.")
        return logits


def started_inputs(prepared: Prepared, start: Start, started: StartLogits) -> Inputs:
    """Without features, the network reads the start's labels."""
    values = start.members(started.labels) if prepared.values is None else prepared.values
    return Inputs(values, prepared.links, (started.around, started.own))


def plain_inputs(prepared: Prepared, settings: Settings, nodes_of_fit: int) -> Inputs:
    """Without a start, features go in as they are, and the identity stands in for none."""
    values, features = prepared.values, None
    if given := prepared.graph.features:
        values = given.matrix
        if settings.variational:  # Tames large values, and keeps 0 and 1.
            values = features = np.arcsinh(values[:].astype(np.float32)) / np.arcsinh(1)
    elif values is None:
        values = one_hot(prepared.known, nodes_of_fit)
    return Inputs(values, prepared.adjacency.T.tocsr(), features=features)


def training_data(
    prepared: Prepared,
    inputs: Inputs,
    started: StartLogits,
    balance: tuple[float, float],
    job: Job,
    rng: np.random.Generator,
) -> tuple[Inputs, Target]:
    """A large graph is sampled. Arcs are divided by the roots of their ends' degrees, for hubs.

    `balance` is the features' share of the evidence, and the price of entropy.
    """
    arcs, components, negative = prepared.adjacency, prepared.components, prepared.negative
    damping = np.maximum(prepared.degrees, 1e-9) ** -0.5
    known, nodes = np.isin(np.arange(len(damping)), started.held), np.arange(len(damping))
    if is_large(prepared.links, started.around.shape[1]):
        ties = inputs.links if negative is None else inputs.links + negative
        groups, points = started.columns, started.around
        sample = job.world.broadcast(lambda: TrainingSample.of(ties, groups, points, rng), rng)
        if (among := sample.arcs(arcs)).nnz:
            nodes, arcs = sample.nodes, among
            inputs = Inputs(inputs.values[nodes], sample.arcs(inputs.links))
            components, damping, known = components[nodes], damping[nodes], known[nodes]
            negative = None if negative is None else sample.arcs(negative)
    inputs = replace(inputs, start=(started.around[nodes], started.own[nodes]))
    damped = scaled(arcs, damping, damping)
    labels = None
    if len(started.held):
        weights = known / max(int(known.sum()), 1) + VOTED_LOSS_WEIGHT / len(known)
        labels = np.sign(inputs.start[1]) * weights.astype(np.float32)[:, None]
    return inputs, Target(damped / damped.data.mean(), components, *balance, negative, labels)
