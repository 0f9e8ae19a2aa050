"""Builds, trains and runs a network. NumPy goes in and comes out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor, nn

from sbmcd.catalog import ENCODERS, LOSSES, PAPER_LOSSES
from sbmcd.compute.threads import in_chunks
from sbmcd.config.fit import Settings
from sbmcd.constants import FEATURE_LOSS_WEIGHT
from sbmcd.core.graph import Matrix
from sbmcd.core.observer import Observer
from sbmcd.neural.arrays import as_inputs, load_weights, weights_of
from sbmcd.neural.correction import Correction, entropy, feature_loss, relative
from sbmcd.neural.device import resolve_device
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.inputs import Inputs, Target, Validation, Weights
from sbmcd.neural.losses.signed import opposition
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.objective import ACTIVATIONS, activation_of, as_log_odds, loss_function
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.training import History, train
from sbmcd.neural.variational.models import VGAE
from sbmcd.neural.world import World


class Network:
    """An encoder with `width` outputs on a device; given a start, it corrects that."""

    def __init__(
        self,
        inputs: Inputs,
        width: int,
        settings: Settings,
        device: str,
        rng: np.random.Generator,
        world: World,
    ) -> None:
        self.settings, self.rng, self.activation = settings, rng, activation_of(settings)
        values = world.own(inputs.values)
        self.shard = shard = Shard.of(world, values.shape[0])
        stored = sum(world.each(values.size)) + inputs.links.nnz
        each_epoch = (stored + inputs.links.shape[0] * width) * settings.hidden
        self.device = resolve_device(device, each_epoch * settings.most_epochs, world)
        self.inputs, self.module = inputs, _encoder(inputs, width, settings, rng)
        if inputs.start:
            mean = world.sum(np.ones(values.shape[0], np.float32) @ values) / inputs.links.shape[0]
            self.module = Correction(self.module, mean, width, settings.dropout, rng)
        self.module.to(self.device).eval()
        self.arguments = (
            as_inputs(values, self.device, shard=shard),
            Neighbours.of(inputs.links.T, self.device, shard=shard),
        )

    @property
    def weights(self) -> Weights:
        return self.shard.world.broadcast(lambda: weights_of(self.module))

    @weights.setter
    def weights(self, weights: Weights) -> None:
        load_weights(self.module, weights)

    @torch.no_grad()
    def logits(self) -> np.ndarray:
        """For a variational model, vectors whose inner products are the log odds of an edge."""
        outputs = self.shard.whole(self.module(*self.arguments))
        if isinstance(self.module, VGAE):
            return self.module.decoder(self.module.codes(outputs)).cpu().numpy()
        logits = as_log_odds(outputs, self.activation).cpu().numpy()

        def add_start(rows: slice) -> None:
            for part in self.inputs.start:
                logits[rows] += part[rows]

        in_chunks(add_start, *logits.shape)
        return logits

    @torch.no_grad()
    def codes(self) -> np.ndarray:
        """A variational model's, nodes x latent."""
        assert isinstance(self.module, VGAE)
        return self.module.codes(self.shard.whole(self.module(*self.arguments))).cpu().numpy()

    def train(
        self, target: Target, observer: Observer, validation: Validation | None = None
    ) -> History:
        """The loss leaves out the validation nodes.

        Their `cost` also picks the weights that are kept. If they have no edge among them, the
        training loss decides when to stop.
        """
        settings, validation_loss = self.settings, None
        loss = self._loss(target, None if validation is None else ~validation.nodes)
        if validation and target.arcs[validation.nodes][:, validation.nodes].nnz:
            nodes, cost = validation.nodes, validation.cost
            validation_loss = (
                (lambda: torch.tensor(cost(self.logits()[nodes].argmax(axis=1))))
                if cost
                else self._loss(target, nodes)
            )
        epochs = settings.most_epochs
        with observer.stage("Training", epochs) as advance:
            return train(
                self.module,
                loss,
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                epochs=epochs,
                early_stopping=settings.stops_early,
                check_every=settings.check_every,
                patience=settings.patience,
                validation_loss=validation_loss,
                keeps_best=bool(validation_loss and validation and validation.cost),
                on_epoch=advance,
                shard=self.shard,
            )

    def _loss(self, target: Target, nodes: np.ndarray | None) -> Callable[[], Tensor]:
        """The objective on the subgraph of the marked nodes, or on the whole graph.

        A variational or an outside loss may sum over nodes by itself, so it gets all their rows.
        """
        sharded = nodes is None and self.settings.loss in PAPER_LOSSES
        rows: Tensor | slice = slice(None)
        features = self.inputs.features
        if nodes is not None:
            arcs, components = target.arcs[nodes][:, nodes], target.components[nodes]
            negative = None if target.negative is None else target.negative[nodes][:, nodes]
            target = replace(target, arcs=arcs, components=components, negative=negative)
            features = None if features is None else features[nodes]
            rows = torch.tensor(np.flatnonzero(nodes), device=self.device)

        start = [as_inputs(self.shard.own(part), self.device) for part in self.inputs.start]

        def memberships() -> Tensor:
            own = ACTIVATIONS[self.activation](self.module(*self.arguments, *start))
            return own if sharded else self.shard.whole(own)[rows]

        shard = self.shard if sharded else WHOLE
        objective = self._objective(target, features, shard, memberships)
        return lambda: objective(memberships())

    def _objective(
        self,
        target: Target,
        features: Matrix | None,
        shard: Shard,
        current: Callable[[], Tensor],
    ) -> Callable[[Tensor], Tensor]:
        settings = self.settings
        graph = GraphSums(
            target.arcs, self.rng, self.device, negatives=settings.negatives, shard=shard
        )
        if isinstance(self.module, VGAE):
            return self.module.objective(graph, features)
        edge_loss = self._signed(loss_function(settings, graph), target, shard)
        if not isinstance(self.module, Correction):
            return edge_loss
        components = torch.tensor(shard.own(target.components), device=self.device)
        of_features = partial(feature_loss, components=components, graph=graph)
        known = None
        if target.labels is not None:
            known = torch.tensor(shard.own(target.labels), device=self.device)
        edges, weight = 1 - target.feature_share, FEATURE_LOSS_WEIGHT * target.feature_share
        with torch.no_grad():
            plain = loss_function(replace(settings, regularizer=0.0), graph)
            plain = self._signed(plain, target, shard)
            scale = edges / (edges + weight) * relative(plain, current(), graph)
            if weight:
                weight *= relative(of_features, current(), graph) / (edges + weight)

        def objective(memberships: Tensor) -> Tensor:
            loss = scale * edge_loss(memberships)
            if weight:
                loss = loss + weight * of_features(memberships)
            if known is not None:
                loss = loss - graph.over_nodes(known * (memberships + 1e-6).log()).sum()
            return loss + target.entropy_price * entropy(memberships, graph)

        return objective

    def _signed(
        self, loss: Callable[[Tensor], Tensor], target: Target, shard: Shard
    ) -> Callable[[Tensor], Tensor]:
        """With the negative ties' term, if the loss is a block model's. Both are per arc."""
        ties = target.negative
        if ties is None or not ties.nnz or not LOSSES[self.settings.loss].block_model:
            return loss
        negative = GraphSums(ties, self.rng, self.device, shard=shard)
        weight = float(ties.sum()) / max(target.arcs.nnz, 1)
        return lambda memberships: loss(memberships) + weight * opposition(memberships, negative)


def _encoder(inputs: Inputs, width: int, settings: Settings, rng: np.random.Generator) -> nn.Module:
    def encoder(outputs: int) -> nn.Module:
        build, sizes = resolve_name(ENCODERS[settings.encoder]), (settings.hidden, outputs)
        network = build(inputs.values.shape[1], *sizes, settings.dropout, rng, settings.layers)
        network.drops_inputs = settings.has_start or settings.variational
        return network

    if settings.variational:
        columns = 0 if inputs.features is None else inputs.features.shape[1]
        return resolve_name(LOSSES[settings.loss].function)(encoder, settings.latent, columns, rng)
    return encoder(width)
