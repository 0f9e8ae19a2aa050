"""A dense product whose large results take reused memory."""

from typing import Any

import torch
from torch import Tensor

from sbmcd.neural.primitives.backend import empty, is_tuned


def dense_product(tall: Tensor, weight: Tensor) -> Tensor:
    """`tall @ weight`: nodes x inputs times inputs x outputs."""
    return _Product.apply(tall, weight) if is_tuned(tall) else tall @ weight


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tall: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(tall, weight)
        return torch.mm(tall, weight, out=empty(len(tall), weight.shape[1]))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (tall, weight), (gradient,) = context.saved_tensors, gradients
        for_tall, for_weight = context.needs_input_grad
        return (
            dense_product(gradient, weight.T) if for_tall else None,
            tall.T @ gradient if for_weight else None,
        )
