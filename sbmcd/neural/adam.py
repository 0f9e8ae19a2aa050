"""Adam by torch's fused step. Constructing a `torch.optim` optimiser imports `torch._dynamo`,
which takes about as long as torch itself."""

from collections.abc import Iterable

import torch
from torch import Tensor

_NEGLIGIBLE = 1e-15
_FLUSH_EVERY = 16


class Adam:
    """Kingma and Ba (2015), with weight decay added to the gradient as in `torch.optim.Adam`."""

    def __init__(
        self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float = 0.0
    ) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.parameters = list(parameters)
        self.states = [
            (
                torch.zeros_like(each),
                torch.zeros_like(each),
                each.new_zeros((), dtype=torch.float32),
            )
            for each in self.parameters
        ]
        """Each parameter's mean gradient, mean square and number of steps."""
        self.steps = 0

    @torch.no_grad()
    def step(self) -> None:
        """Moves each parameter that has a gradient, and clears the gradient."""
        moving = [
            (each, _laid_out_like(each, each.grad), *state)
            for each, state in zip(self.parameters, self.states, strict=True)
            if each.grad is not None
        ]
        if not moving:
            return
        parameters, gradients, means, squares, counts = map(list, zip(*moving, strict=True))
        torch._foreach_add_(counts, 1)
        torch._fused_adam_(
            parameters,
            gradients,
            means,
            squares,
            [],
            counts,
            lr=self.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        for each in parameters:
            each.grad = None
        self.steps += 1
        if self.steps % _FLUSH_EVERY == 0:  # What decays to nothing would turn into slow denormals.
            for each in parameters + means:
                torch.hardshrink(each, _NEGLIGIBLE, out=each)


def _laid_out_like(parameter: Tensor, gradient: Tensor) -> Tensor:
    """The fused step pairs values by their place in memory."""
    same = gradient.stride() == parameter.stride()
    return gradient if same else torch.empty_like(parameter).copy_(gradient)
