"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sbmcd.config.fit import Settings
from sbmcd.errors import SbmcdError
from sbmcd.neural.adam import Adam
from sbmcd.neural.primitives.shard import WHOLE, Shard


@dataclass(frozen=True)
class History:
    """What a training did."""

    losses: list[float]
    """One for each epoch that ran, from before its step."""
    seconds: float
    """Of the epochs alone."""


def train(
    module: nn.Module,
    loss: Callable[[], Tensor],
    *,
    learning_rate: float,
    weight_decay: float,
    epochs: int,
    early_stopping: bool,
    check_every: int = Settings.check_every,
    patience: int = Settings.patience,
    validation_loss: Callable[[], Tensor] | None = None,
    keeps_best: bool = False,
    on_epoch: Callable[[], None] = lambda: None,
    shard: Shard = WHOLE,
) -> History:
    """Minimises `loss()` over the module's parameters, and leaves it in evaluation mode.

    Losses are read from the device only at a check. Early stopping ends the training after
    `patience` checks without a new lowest loss (Appendix A). A check's loss is the validation loss
    if there is one, and else the mean since the last check. The last weights are kept, or with
    `keeps_best` those of the lowest check; it also makes training last 40% of `epochs` or more,
    since a score of the communities can dip before it climbs.
    The shards of a world take the same steps, and stop on their root's losses.
    """
    optimizer = Adam(module.parameters(), learning_rate, weight_decay)
    losses: list[float] = []
    lowest, stale, best = math.inf, 0, None
    fewest = 0.4 * epochs if keeps_best else 0
    module.train().zero_grad()
    began = time.perf_counter()
    with torch.enable_grad(), np.errstate(all="ignore"):
        while len(losses) < (fewest if early_stopping and stale >= patience else epochs):
            unread = []
            for _ in range(min(check_every, epochs - len(losses))):
                unread.append(backward(loss(), optimizer.parameters, shard))
                optimizer.step()
                on_epoch()
            for value in shard.world.broadcast(torch.stack(unread).tolist):
                losses.append(value)
                if not math.isfinite(value):
                    raise _diverged(f"the loss is {value} at epoch {len(losses)}")
            recent = sum(losses[-len(unread) :]) / len(unread)
            if early_stopping and validation_loss:
                recent = shard.world.each(_evaluated(module, validation_loss))[0]
            lowest, stale = (recent, 0) if recent < lowest else (lowest, stale + 1)
            if early_stopping and keeps_best and not stale:
                best = deepcopy(module.state_dict())
    seconds = time.perf_counter() - began
    if best is not None:
        module.load_state_dict(best)
    module.eval()
    if not all(each.isfinite().all() for each in module.state_dict().values()):
        raise _diverged(f"the weights are not finite after epoch {len(losses)}")
    return History(losses, seconds)


def backward(loss: Tensor, parameters: Iterable[Tensor], shard: Shard) -> Tensor:
    """Gives each parameter the gradient from all shards. Returns the loss without its history."""
    loss.backward()
    if not shard.is_whole:  # In one exchange, since each has its latency.
        own = [each.grad for each in parameters if each.grad is not None]
        means = shard.sum(torch.cat([each.flatten() for each in own])) / shard.world.size
        for gradient, mean in zip(own, means.split([each.numel() for each in own]), strict=True):
            gradient.copy_(mean.view(gradient.shape))
    return loss.detach()


@torch.no_grad()
def _evaluated(module: nn.Module, loss: Callable[[], Tensor]) -> float:
    module.eval()
    value = float(loss())
    module.train()
    return value


def _diverged(cause: str) -> SbmcdError:
    return SbmcdError(
        f"Training diverged: {cause}. Lower the learning rate, or rescale very large features "
        "or weights."
    )
