"""Adam, written out because constructing a `torch.optim` optimiser imports `torch._dynamo`."""

from collections.abc import Iterable

import numba
import numpy as np
import torch
from torch import Tensor

from sbmcd.neural.primitives.backend import as_array, is_tuned, kernel

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-30


class Adam:
    """Kingma and Ba (2015), with weight decay added to the gradient as in `torch.optim.Adam`."""

    def __init__(
        self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float = 0.0
    ) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.parameters = list(parameters)
        self.moments = [each.new_zeros((2, *each.shape)).unbind() for each in self.parameters]
        self.steps = [0] * len(self.parameters)

    @torch.no_grad()
    def step(self) -> None:
        """Moves each parameter that has a gradient, and clears the gradient."""
        for index, parameter in enumerate(self.parameters):
            gradient, parameter.grad = parameter.grad, None
            if gradient is None:
                continue
            self.steps[index] += 1
            # Both bias corrections, folded into the step size and epsilon.
            correction = (1 - _BETA2 ** self.steps[index]) ** 0.5
            size = self.learning_rate * correction / (1 - _BETA1 ** self.steps[index])
            epsilon = _EPSILON * correction
            mean, square = self.moments[index]
            if is_tuned(parameter) and parameter.is_contiguous():
                arrays = (as_array(each).ravel() for each in (parameter, gradient, mean, square))
                _update(*arrays, *np.array([self.weight_decay, size, epsilon], np.float32))
            else:
                gradient = gradient.add(parameter, alpha=self.weight_decay)
                mean.lerp_(gradient, 1 - _BETA1)
                square.mul_(_BETA2).addcmul_(gradient, gradient, value=1 - _BETA2)
                parameter.addcdiv_(mean, square.sqrt().add_(epsilon), value=-size)


@kernel
def _update(
    parameter: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    decay: np.float32,
    size: np.float32,
    epsilon: np.float32,
) -> None:
    """Flushes what has decayed to nothing, which would turn into slow denormals."""
    zero, negligible = np.float32(0), np.float32(_NEGLIGIBLE)
    for i in numba.prange(len(parameter)):
        slope = gradient[i] + decay * parameter[i]
        first = mean[i] + np.float32(1 - _BETA1) * (slope - mean[i])
        second = square[i] + np.float32(1 - _BETA2) * (slope * slope - square[i])
        moved = parameter[i] - size * first / (np.sqrt(second) + epsilon)
        mean[i] = zero if abs(first) < negligible else first
        square[i] = zero if second < negligible else second
        parameter[i] = zero if moved * moved < negligible else moved
