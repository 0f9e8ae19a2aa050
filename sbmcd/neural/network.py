"""Builds, trains and runs a network. NumPy goes in and comes out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sbmcd.catalog import ENCODERS, LOSSES, PAPER_LOSSES
from sbmcd.config.fit import Settings
from sbmcd.core.graph import Matrix
from sbmcd.core.model import Part
from sbmcd.core.observer import Observer
from sbmcd.core.team import ALONE, Team
from sbmcd.neural.arrays import as_inputs, load_weights, weights_of
from sbmcd.neural.device import resolve_device
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.objective import ACTIVATIONS, activation_of, as_log_odds, loss_function
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.started import Started, edge_scale, feature_loss
from sbmcd.neural.training import History, train
from sbmcd.neural.variational.models import VGAE


@dataclass(frozen=True)
class Inputs:
    """What a network reads."""

    values: Matrix
    """Nodes x columns. The members of a team each have a range of the rows, by rank."""
    links: sparse.csr_array
    """Row u holds the nodes that u hears from."""
    basis: np.ndarray | None = None
    """What the start's logits are a linear function of, if there is a start."""
    features: Matrix | None = None
    """What a variational model may reconstruct, in the rows of `values`."""
    team: Team = ALONE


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
        self.settings, self.rng, self.activation = settings, rng, activation_of(settings)
        self.shard = shard = Shard.of(inputs.team, inputs.values.shape[0])
        stored = sum(inputs.team.each(inputs.values.size)) + inputs.links.nnz
        each_epoch = (stored + inputs.links.shape[0] * width) * settings.hidden
        self.device = resolve_device(device, each_epoch * settings.most_epochs, inputs.team)
        self.features, self.module = inputs.features, _module(inputs, width, start, settings, rng)
        self.module.to(self.device).eval()
        self.arguments = [
            as_inputs(inputs.values, self.device, shard=shard),
            Neighbours.of(inputs.links.T, self.device, shard=shard),
        ]
        if inputs.basis is not None:
            self.arguments.append(as_inputs(shard.own(inputs.basis), self.device))

    @property
    def weights(self) -> Part:
        return self.shard.team.led(lambda: weights_of(self.module))

    @weights.setter
    def weights(self, weights: Part) -> None:
        load_weights(self.module, weights)

    @torch.no_grad()
    def logits(self) -> np.ndarray:
        """For a variational model, vectors whose inner products are the log odds of an edge."""
        outputs = self.shard.whole(self.module(*self.arguments))
        if isinstance(self.module, VGAE):
            return self.module.decoder(self.module.codes(outputs)).cpu().numpy()
        return as_log_odds(outputs, self.activation).cpu().numpy()

    @torch.no_grad()
    def codes(self) -> np.ndarray:
        """A variational model's, nodes x latent."""
        assert isinstance(self.module, VGAE)
        return self.module.codes(self.shard.whole(self.module(*self.arguments))).cpu().numpy()

    def train(
        self,
        adjacency: sparse.csr_array,
        descriptors: np.ndarray,
        observer: Observer,
        validation: np.ndarray | None = None,
        validation_cost: Callable[[np.ndarray], float] | None = None,
    ) -> History:
        """The loss leaves out the nodes that `validation` marks, and theirs decides when to stop.

        A `validation_cost` of their likeliest communities decides in its place, and picks the
        weights that are kept. If they have no edge among them, the training loss decides.
        """
        settings, validation_loss = self.settings, None
        loss = self._loss(adjacency, descriptors, None if validation is None else ~validation)
        if validation is not None and adjacency[validation][:, validation].nnz:
            validation_loss = (
                (lambda: torch.tensor(validation_cost(self.logits()[validation].argmax(axis=1))))
                if validation_cost
                else self._loss(adjacency, descriptors, validation)
            )
        epochs = settings.most_epochs
        untrained, before = self.weights, torch.no_grad()(loss)() if settings.has_start else None
        with observer.stage("Training", epochs) as advance:
            history = train(
                self.module,
                loss,
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                epochs=epochs,
                early_stopping=settings.stops_early,
                check_every=settings.check_every,
                patience=settings.patience,
                validation_loss=validation_loss,
                keeps_best=bool(validation_loss and validation_cost),
                on_epoch=advance,
                shard=self.shard,
            )
        # On a few nodes dropout's noise can outweigh the gradient.
        if before is not None and epochs and torch.no_grad()(loss)() > before:
            observer.note("Training did not improve on the start, so its weights were not kept.")
            self.weights = untrained
        return history

    def _loss(
        self, adjacency: sparse.csr_array, descriptors: np.ndarray, nodes: np.ndarray | None
    ) -> Callable[[], Tensor]:
        """The objective on the subgraph of the marked nodes, or on the whole graph.

        A variational or an outside loss may sum over nodes by itself, so it gets all their rows.
        """
        sharded = nodes is None and self.settings.loss in PAPER_LOSSES
        rows: Tensor | slice = slice(None)
        features = None if self.features is None else self.shard.team.stacked(self.features)
        if nodes is not None:
            adjacency, descriptors = adjacency[nodes][:, nodes], descriptors[nodes]
            features = None if features is None else features[nodes]
            rows = torch.tensor(np.flatnonzero(nodes), device=self.device)

        def memberships() -> Tensor:
            own = ACTIVATIONS[self.activation](self.module(*self.arguments))
            return own if sharded else self.shard.whole(own)[rows]

        shard = self.shard if sharded else WHOLE
        objective = self._objective(adjacency, descriptors, features, shard, memberships)
        return lambda: objective(memberships())

    def _objective(
        self,
        adjacency: sparse.csr_array,
        descriptors: np.ndarray,
        features: Matrix | None,
        shard: Shard,
        current: Callable[[], Tensor],
    ) -> Callable[[Tensor], Tensor]:
        settings = self.settings
        graph = GraphSums(
            adjacency, self.rng, self.device, negatives=settings.negatives, shard=shard
        )
        if isinstance(self.module, VGAE):
            return self.module.objective(graph, features)
        edge_loss = loss_function(settings, graph)
        if not isinstance(self.module, Started):
            return edge_loss
        with torch.no_grad():
            plain = loss_function(replace(settings, regularizer=0.0), graph)
            scale = float(self.module.trust) * edge_scale(plain, current(), graph)
        known = torch.tensor(shard.own(descriptors), device=self.device)
        weight = self.module.feature_weight

        def objective(memberships: Tensor) -> Tensor:
            loss = scale * edge_loss(memberships)
            if known.shape[1]:
                loss = loss + weight * feature_loss(memberships, known, graph)
            return loss

        return objective


def _module(
    inputs: Inputs, width: int, start: Part | None, settings: Settings, rng: np.random.Generator
) -> nn.Module:
    def encoder(outputs: int) -> nn.Module:
        build, sizes = resolve_name(ENCODERS[settings.encoder]), (settings.hidden, outputs)
        network = build(inputs.values.shape[1], *sizes, settings.dropout, rng, settings.layers)
        network.drops_inputs = settings.has_start or settings.variational
        return network

    if settings.variational:
        columns = 0 if inputs.features is None else inputs.features.shape[1]
        return resolve_name(LOSSES[settings.loss].function)(encoder, settings.latent, columns, rng)
    return Started(encoder(width), start, settings.dropout, rng) if start else encoder(width)
