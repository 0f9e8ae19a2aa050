"""Training on an accelerator: on a GPU if there is one, and on torch's meta device in any case.

Meta tensors have a device and a shape but no values. They take the route of CUDA tensors through
sbmcd, and an operation whose shape depends on values, which would wait for a GPU, fails on them.
"""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from sbmcd.catalog import ENCODERS, LOSSES
from sbmcd.core.observer import SILENT, Observer
from sbmcd.neural import network as network_module
from tests.neural.cases import network_of

aten = torch.ops.aten
no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
RECIPES = {
    **{loss: {"loss": loss, "preset": "paper"} for loss in LOSSES},
    **{encoder: {"encoder": encoder, "layers": 3} for encoder in ENCODERS},
    "dense": {"dense": True},
    "negatives": {"loss": "bernoulli-dc", "negatives": 2},
    "dense dglfrm": {"loss": "dglfrm", "dense": True},
}
every_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=list(RECIPES))


class Steps(Observer):
    """Turns a guard on after the first step, which fills caches, and off after the last."""

    def __init__(self, guard):
        self.guard, self.taken = guard, 0

    @contextmanager
    def stage(self, title, steps=None):
        def advance():
            self.taken += 1
            self.guard(self.taken < steps)

        try:
            yield advance
        finally:
            self.guard(False)


class Accelerator(TorchDispatchMode):
    """Refuses operands on two devices, and while `strict` whatever would wait for a GPU."""

    strict = False

    def wait(self, what):
        assert not self.strict, f"{what} would wait for the GPU"

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if torch.is_tensor(each)]
        remote = any(each.is_meta for each in tensors)
        if function is aten._to_copy.default and "device" in kwargs:
            if remote != (kwargs["device"].type == "meta") and not kwargs.get("non_blocking"):
                self.wait("A copy")
            if remote and kwargs["device"].type == "cpu":
                return torch.ones(args[0].shape, dtype=args[0].dtype)
        elif remote and function is aten._local_scalar_dense.default:
            self.wait("Reading a value")
            return args[0].dtype == torch.bool or 1.0
        elif remote and function is aten._linalg_check_errors.default:
            return self.wait("A check of a factorisation")
        elif remote and function is not aten.copy_.default:
            assert all(each.is_meta or not each.ndim for each in tensors), function
            if function is aten.mm.default:
                args = [as_dense(each) for each in args]
        return function(*args, **kwargs)


def as_dense(tensor):
    """The meta device has no sparse products."""
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)


class Uploads(TorchFunctionMode):
    """Sees tensors that are made of host data, which never reach the dispatcher."""

    def __init__(self, accelerator):
        super().__init__()
        self.accelerator = accelerator

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch._C._sparse._sparse_mm:
            assert args[0].is_meta
            return as_dense(args[0]) @ args[1]
        result = function(*args, **kwargs or {})
        if function in (torch.tensor, torch.as_tensor, torch.Tensor.new_tensor) and result.is_meta:
            self.accelerator.wait("An upload")
        return result


class HostGenerator(torch.Generator):
    """The meta device has none of its own."""

    def __new__(cls, device):
        return super().__new__(cls)


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta")
@every_recipe
def test_every_step_stays_on_the_device_and_never_waits(monkeypatch, recipe):
    monkeypatch.setattr(network_module, "resolve_device", lambda *_: torch.device("meta"))
    monkeypatch.setattr(torch, "Generator", HostGenerator)
    network, data = network_of(**recipe)
    with Accelerator() as accelerator, Uploads(accelerator):
        steps = Steps(lambda strict: setattr(accelerator, "strict", strict))
        network.train(*data, steps)
        assert len(network.logits()) == len(data[0].components)
    assert steps.taken == 3
    assert all(each.is_meta for each in network.module.state_dict().values())


@no_gpu
@every_recipe
def test_no_step_synchronises_with_cuda(recipe):
    network, data = network_of(device="cuda", **recipe)
    steps = Steps(lambda strict: torch.cuda.set_sync_debug_mode("error" if strict else "default"))
    assert np.isfinite(network.train(*data, steps).losses).all()


@no_gpu
@every_recipe
@pytest.mark.parametrize(("trains", "predicts"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_weights_from_one_device_give_the_same_logits_on_the_other(recipe, trains, predicts):
    (trained, data), (other, _) = (network_of(device=d, **recipe) for d in (trains, predicts))
    trained.train(*data, SILENT)
    other.weights = trained.weights
    np.testing.assert_allclose(other.logits(), trained.logits(), rtol=1e-3, atol=1e-3)
