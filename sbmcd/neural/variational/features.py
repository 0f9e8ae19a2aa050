"""How badly decoded codes explain the features."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.core.graph import Matrix

_FEWEST_CELLS = 1 << 17


class FeatureLoss:
    """The mean cost per cell of the features, estimated at each call on a new sample of rows.

    Where most cells are 0, each is Bernoulli in being nonzero, and the nonzero cells together
    weigh as much as the zeros. Otherwise each is Normal, in units of its column's deviation.
    The sample has about twice as many cells as the whole matrix has nonzero ones.
    """

    def __init__(
        self, features: Matrix, decoder: nn.Module, generator: np.random.Generator
    ) -> None:
        nodes, columns = features.shape
        filled = int((features != 0).sum())
        self.binary = 2 * filled < nodes * columns
        self.rarity = (nodes * columns - filled) / max(filled, 1)
        self.batch = min(nodes, 1 + max(2 * filled, _FEWEST_CELLS) // columns)
        self.decoder, self.generator = decoder, generator
        if self.binary:
            self.targets = sparse.csr_array(features != 0)
        else:
            dense = features.toarray() if sparse.issparse(features) else features
            self.targets = (dense - dense.mean(axis=0)) / np.maximum(dense.std(axis=0), 1e-12)

    def __call__(self, codes: Tensor) -> Tensor:
        rows = self.generator.choice(len(codes), self.batch, replace=False)
        decoded = self.decoder(codes.index_select(0, _sent(rows, codes.device)))
        if not self.binary:
            return (
                functional.mse_loss(decoded, _sent(self.targets[rows], codes.device, codes.dtype))
                / 2
            )
        return functional.binary_cross_entropy_with_logits(
            decoded,
            _sent(self.targets[rows].toarray(), codes.device).to(codes.dtype),
            pos_weight=codes.new_full((), self.rarity),
        )


def _sent(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """From pinned memory, a copy to a GPU need not wait for the work that is queued there."""
    tensor = torch.as_tensor(array, dtype=dtype)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)
