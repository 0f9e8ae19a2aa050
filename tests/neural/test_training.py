import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn

from sbmcd.errors import SbmcdError
from sbmcd.neural.adam import Adam
from sbmcd.neural.arrays import as_inputs, weights_of
from sbmcd.neural.device import use_threads
from sbmcd.neural.encoders.gcn import GCN, propagation
from sbmcd.neural.losses import sbm
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.training import train

SETTINGS = {"learning_rate": 0.01, "weight_decay": 1e-4, "early_stopping": False}
LABELS = np.arange(120) % 3


@pytest.mark.parametrize("decay", [0, 0.1])
def test_adam_equals_torch(path, rng, decay):
    start = rng.normal(size=(7, 9))
    ours, theirs = path.tensor(start, grad=True), torch.tensor(start, requires_grad=True)
    unused = path.tensor(start, grad=True)
    optimizers = (
        Adam([ours, unused], 0.01, decay),
        torch.optim.Adam([theirs], 0.01, weight_decay=decay),
    )
    for _ in range(40):
        gradient = rng.normal(size=(7, 9)) * np.logspace(-9, 1, 9)
        ours.grad, theirs.grad = path.tensor(gradient).T.contiguous().T, torch.tensor(gradient)
        for optimizer in optimizers:
            optimizer.step()
    path.check(ours, theirs)
    path.check(unused, start)


def fit(loss, seed, epochs, device="cpu", dtype=torch.float32):
    """Three planted communities from identity inputs."""
    chance = np.where(LABELS[:, None] == LABELS, 0.4, 0.02)
    upper = np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1).astype(float)
    adjacency, generator = sparse.csr_array(upper + upper.T), np.random.default_rng(seed)
    x, graph = (
        as_inputs(sparse.eye_array(120), device, dtype),
        propagation(adjacency, device, dtype),
    )
    sums = GraphSums(adjacency, generator, device, dtype)
    model = GCN(120, 300, 3, 0.5, generator).to(device, dtype)
    history = train(
        model,
        lambda: loss(sbm.soft_memberships(model(x, graph)), sums, True, 1.0),
        epochs=epochs,
        **SETTINGS,
    )
    return model(x, graph).argmax(1).cpu().numpy(), history, weights_of(model)


@pytest.mark.parametrize(
    "loss", [sbm.bernoulli, sbm.bernoulli_dc, sbm.poisson, sbm.poisson_dc, sbm.match]
)
def test_training_finds_planted_communities(path, loss):
    found, history, _ = fit(loss, 0, 40, path.device, path.dtype)
    np.testing.assert_array_equal(found[:, None] == found, LABELS[:, None] == LABELS)
    assert history.losses[-1] < history.losses[0]


def test_a_seed_fixes_the_bytes_and_no_global_state_moves():
    use_threads(2)
    state = torch.get_rng_state()
    first, again, other = (fit(sbm.bernoulli_dc, seed, 3)[2] for seed in (1, 1, 2))
    assert all(first[name].tobytes() == again[name].tobytes() for name in first)
    assert not np.array_equal(first["first.weight"], other["first.weight"])
    assert torch.equal(state, torch.get_rng_state())


def scripted(values, **settings):
    """Trains on a loss that takes the given values in turn."""
    module, values = nn.ParameterList([torch.ones(1)]), iter(values)
    return train(module, lambda: 0 * module[0].sum() + next(values), **SETTINGS | settings)


def test_exactly_the_epochs_asked_for_run():
    calls = []
    history = scripted(range(99), epochs=63, on_epoch=lambda: calls.append(1))
    assert history.losses == list(range(63))
    assert len(calls) == 63
    assert scripted([], epochs=0).losses == []


def test_early_stopping_waits_ten_checks_after_the_lowest_loss():
    values = [abs(epoch - 22) for epoch in range(500)]
    assert len(scripted(values, epochs=500, early_stopping=True).losses) == 25 + 50


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_loss_that_is_not_finite_is_an_error(bad):
    with pytest.raises(SbmcdError, match=f"{bad} at epoch 7"):
        scripted([1] * 6 + [bad], epochs=7)


def test_a_last_step_that_ruins_the_weights_is_an_error():
    module = nn.ParameterList([torch.zeros(1)])
    with pytest.raises(SbmcdError, match="weights are not finite"):
        train(module, lambda: module[0].sqrt().sum(), epochs=1, **SETTINGS)


def test_training_does_not_import_dynamo():
    script = """
import sys, torch
from sbmcd.neural.training import train
layer = torch.nn.Linear(1, 1).double()
train(layer, layer.weight.sum, learning_rate=1, weight_decay=0, epochs=1, early_stopping=False)
sys.exit("torch._dynamo" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
