"""Builds, trains and runs a network. NumPy goes in and comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sbmcd.catalog import ENCODERS, LOSSES
from sbmcd.config.fit import DEFAULT_EPOCHS, PAPER_EPOCHS, Settings
from sbmcd.core.graph import Matrix
from sbmcd.core.model import Part
from sbmcd.core.observer import Observer
from sbmcd.neural.arrays import as_inputs, load_weights, weights_of
from sbmcd.neural.device import resolve_device
from sbmcd.neural.encoders.gcn import propagation
from sbmcd.neural.losses.sbm import soft_memberships
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.started import TUNE, Started, edge_scale, feature_loss
from sbmcd.neural.training import History, train

_FEATURE_WEIGHT = 3.0


@dataclass(frozen=True)
class Inputs:
    """What a network reads."""

    values: Matrix
    """Nodes x columns."""
    links: sparse.csr_array
    """The graph that messages pass over."""
    basis: np.ndarray | None = None
    """What the start's logits are a linear function of, if there is a start."""


class Network:
    """An encoder with `width` outputs on a device; given `start`, it corrects that start."""

    def __init__(
        self,
        inputs: Inputs,
        width: int,
        start: Part | None,
        settings: Settings,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.rng = settings, rng
        self.device = resolve_device(device, inputs.links.nnz + inputs.values.size)
        sizes = inputs.values.shape[1], settings.hidden, width
        encoder = resolve_name(ENCODERS[settings.encoder])(*sizes, settings.dropout, rng)
        self.module: nn.Module = (
            Started(encoder, start, settings.dropout, rng) if start else encoder
        )
        self.module.to(self.device).eval()
        self.arguments = [
            as_inputs(inputs.values, self.device),
            propagation(inputs.links, self.device),
        ]
        if inputs.basis is not None:
            self.arguments.append(as_inputs(inputs.basis, self.device))

    @property
    def weights(self) -> Part:
        return weights_of(self.module)

    @weights.setter
    def weights(self, weights: Part) -> None:
        load_weights(self.module, weights)

    @torch.no_grad()
    def logits(self) -> np.ndarray:
        return self.module(*self.arguments).cpu().numpy()

    def train(
        self, adjacency: sparse.csr_array, descriptors: np.ndarray, observer: Observer
    ) -> History:
        settings = self.settings
        objective = self._objective(adjacency, descriptors)
        epochs = DEFAULT_EPOCHS if settings.has_start else PAPER_EPOCHS
        epochs = epochs if settings.epochs is None else settings.epochs
        with observer.stage("Training", epochs) as advance:
            return train(
                self.module,
                lambda: objective(self._memberships()),
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                epochs=epochs,
                early_stopping=settings.epochs is None and not settings.has_start,
                on_epoch=advance,
            )

    def _memberships(self) -> Tensor:
        return soft_memberships(self.module(*self.arguments))

    def _objective(
        self, adjacency: sparse.csr_array, descriptors: np.ndarray
    ) -> Callable[[Tensor], Tensor]:
        settings = self.settings
        graph = GraphSums(adjacency, self.rng, self.device, negatives=settings.negatives)
        edge_loss = partial(
            resolve_name(LOSSES[settings.loss].function),
            graph=graph,
            balanced=not settings.has_start,
        )
        if not isinstance(self.module, Started):
            return partial(edge_loss, regularizer=settings.regularizer)
        with torch.no_grad():
            scale = float(self.module.trust) * edge_scale(edge_loss, self._memberships(), graph)
        known = torch.tensor(descriptors, device=self.device)

        def objective(memberships: Tensor) -> Tensor:
            loss = scale * edge_loss(memberships, regularizer=settings.regularizer)
            if known.numel():
                loss = loss + TUNE.get("fw", _FEATURE_WEIGHT) * feature_loss(
                    memberships, known, graph
                )
            return loss

        return objective
