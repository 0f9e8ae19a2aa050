"""NumPy and SciPy values into the network and out of it, so that callers need no torch."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sbmcd.core.graph import Matrix
from sbmcd.errors import InputError
from sbmcd.neural.primitives.backend import as_tensor
from sbmcd.neural.primitives.shard import WHOLE, Shard
from sbmcd.neural.primitives.sparse import SparseMatrix

_SPARSE_BELOW = 0.5


def as_inputs(
    matrix: Matrix,
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
    shard: Shard = WHOLE,
) -> Tensor | SparseMatrix:
    """Nodes x columns as an encoder's inputs. A SciPy matrix stays sparse unless half full."""
    if sparse.issparse(matrix):
        stored = Shard.of(shard.world, matrix.nnz)
        if sum(stored.counts) < _SPARSE_BELOW * shard.total(matrix.shape[0]) * matrix.shape[1]:
            return replace(SparseMatrix.from_scipy(matrix, device, dtype), margins=stored.margins)
        matrix = matrix.toarray()
    return as_tensor(matrix, dtype, device)


def degree_normalised(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Each arc over the roots of its source's out-degree and its target's in-degree."""
    sent, received = (np.maximum(adjacency.sum(axis=axis), 1e-30) ** -0.5 for axis in (1, 0))
    return (sparse.diags_array(sent) @ adjacency @ sparse.diags_array(received)).tocsr()


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    """Contiguous copies of the parameters and the running statistics."""
    return {name: each.cpu().numpy().copy() for name, each in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    """Copies in what `weights_of` gave."""
    expected = {name: tuple(each.shape) for name, each in module.state_dict().items()}
    given = {name: array.shape for name, array in weights.items()}
    if wrong := sorted({name for name, _ in expected.items() ^ given.items()}):
        raise InputError(f"The model's weights do not fit its network: {', '.join(wrong)}.")
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
