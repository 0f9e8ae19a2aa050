"""From a fit's settings to the function that it minimises."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name

import torch
from torch import Tensor

from sbmcd.catalog import LOSS_OPTIONS, LOSSES
from sbmcd.config.fit import Settings
from sbmcd.neural.losses.outside import import_loss
from sbmcd.neural.losses.sbm import soft_memberships
from sbmcd.neural.losses.sums import GraphSums

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "softmax": soft_memberships,
    "relu": torch.relu,
    "none": lambda outputs: outputs,
}


def activation_of(settings: Settings) -> str:
    """After a start the outputs are log odds, whatever the loss, as refinement reads them so."""
    if settings.has_start:
        return "softmax"
    return settings.activation or LOSSES[settings.loss].activation


def resolve_loss(name: str) -> Callable[..., Tensor]:
    return resolve_name(LOSSES[name].function) if name in LOSSES else import_loss(name)


def loss_function(settings: Settings, graph: GraphSums) -> Callable[[Tensor], Tensor]:
    """The loss of the activated outputs, given those options that its signature names.

    From random weights, a block model's loss counts the GCN's self-loops among the arcs.
    """
    if LOSSES[settings.loss].block_model and not settings.has_start:
        graph = graph.with_loops()
    function = resolve_loss(settings.loss)
    named = inspect.signature(function).parameters
    options = {name: getattr(settings, name) for name in LOSS_OPTIONS if name in named}
    if "balanced" in named and settings.balanced is None:
        options["balanced"] = not settings.has_start
    return lambda outputs: function(outputs, graph, **options)


def as_log_odds(outputs: Tensor, activation: str) -> Tensor:
    """Logits whose softmax gives each node's shares of the communities, with the same argmax.

    Without a softmax, the shares are those of the positive outputs, where a node has any.
    """
    if activation == "softmax":
        return outputs
    has_positive = outputs.amax(1, keepdim=True) > 0
    return torch.where(has_positive, outputs.clamp(min=1e-30).log(), outputs)
