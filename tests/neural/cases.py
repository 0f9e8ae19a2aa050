"""Losses and short trainings that any world can compute. As a program: one rank's results."""

import pickle
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from scipy import sparse

from sbmcd.catalog import ENCODERS, LOSSES, PAPER_LOSSES
from sbmcd.config.fit import Settings
from sbmcd.core.observer import SILENT
from sbmcd.neural.device import use_threads
from sbmcd.neural.distributed import Processes
from sbmcd.neural.inputs import Inputs, Target
from sbmcd.neural.losses import GraphSums
from sbmcd.neural.network import Network
from sbmcd.neural.objective import ACTIVATIONS, resolve_loss
from sbmcd.neural.primitives.shard import Shard
from sbmcd.neural.training import backward
from sbmcd.neural.world import ALONE

NODES, WIDTH = 150, 4
"""Enough nodes that Bernoulli's remainder is sampled, and not summed."""


def own_sums(memberships, graph):
    """A user's loss, which knows nothing of shards."""
    return memberships.mean(0).square().sum() - graph.arc_rates(memberships).mean()


def arcs(rng):
    weights = (rng.random((NODES, NODES)) < 0.06) * rng.uniform(0.2, 1.8, (NODES, NODES))
    np.fill_diagonal(weights, 0)
    return sparse.csr_array(weights)


def shard_of(world, cut):
    """The first of two members has `cut` rows."""
    return Shard.of(world, NODES if world.size == 1 else (cut, NODES - cut)[world.rank])


def loss_and_gradient(world, name, dtype, negatives):
    rng, shard = np.random.default_rng(0), shard_of(world, 61)
    graph = GraphSums(arcs(rng), rng, "cpu", dtype, negatives, shard)
    outputs = torch.tensor(2 * rng.normal(size=(NODES, WIDTH)), dtype=dtype, requires_grad=True)
    options = {"regularizer": 0.7} if "regularizer" in LOSSES[name].options else {}
    own = ACTIVATIONS[LOSSES[name].activation](shard.own(outputs))
    loss = backward(resolve_loss(name)(own, graph, **options), [outputs], shard)
    return loss.numpy(), outputs.grad.numpy()


def network_of(world=ALONE, device="cpu", cut=61, dense=False, hidden=10, **given):
    """A network, and the arguments of its `train`. The first 61 rows are full, the others not."""
    rng, settings = np.random.default_rng(0), Settings.create(hidden=hidden, epochs=3, **given)
    links, components = arcs(rng), rng.normal(0, 0.5, (NODES, 3)).astype(np.float32)
    filled = rng.random((NODES, 13)) < np.where(np.arange(NODES) < 61, 0.9, 0.05)[:, None]
    values = (filled * rng.normal(size=filled.shape)).astype(np.float32)
    values = values if dense else sparse.csr_array(values)
    start = tuple(rng.normal(0, 4, (2, NODES, WIDTH))) if settings.has_start else ()
    inputs = Inputs(values, links, start, values if settings.variational else None)
    with patch.object(world, "own", shard_of(world, cut).own):
        network = Network(inputs, WIDTH, settings, device, rng, world)
    return network, (Target(links, components, feature_share=0.5, entropy_price=0.2),)


def training(world, given):
    network, data = network_of(world, **given)
    return np.array(network.train(*data, SILENT).losses), network.logits()


_PAPER = {"preset": "paper", "learning_rate": 0.01, "loss": "dmon"}
"""From random weights an SBM loss is so flat that Adam would magnify the rounding."""
TRAININGS = {
    **{encoder: _PAPER | {"encoder": encoder, "layers": 3} for encoder in ENCODERS},
    "wide": _PAPER | {"hidden": 130},
    "wide empty shard": _PAPER | {"hidden": 130, "cut": 0},
    "loops": _PAPER | {"loss": "match"},
    "wide start": {"hidden": 130},
    "start": {},
    "dense start": {"dense": True, "dropout": 0.3},
    "empty shard": {"cut": 0},
    "vgae": {"loss": "vgae"},
    "dglfrm": {"loss": "dglfrm"},
    "outside": {"loss": "tests.neural.cases:own_sums"},
}
CASES = {name: (training, given) for name, given in TRAININGS.items()} | {
    f"{name} {dtype} {negatives}": (loss_and_gradient, name, dtype, negatives)
    for name, row in PAPER_LOSSES.items()
    for dtype in (torch.float32, torch.float64)
    for negatives in ((0, 3) if "negatives" in row.options else (0,))
}


def result(name, world):
    function, *arguments = CASES[name]
    return function(world, *arguments)


if __name__ == "__main__":
    use_threads(1)
    world = Processes()
    results = {name: result(name, world) for name in CASES}
    world.leave()
    Path(sys.argv[1], str(world.rank)).write_bytes(pickle.dumps(results))
