"""The graph as an encoder sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from sbmcd.compute.products import with_values
from sbmcd.neural.arrays import degree_normalised
from sbmcd.neural.encoders.gcn import Propagation, propagation
from sbmcd.neural.primitives.shard import WHOLE, NodeMatrix, Shard


@dataclass(frozen=True, kw_only=True)
class Neighbours(Propagation):
    """The GCN's propagation matrix, which gives other layers their form of the graph on demand.

    In each form, a node hears from the sources of its arcs.
    """

    adjacency: sparse.csr_array

    @classmethod
    def of(
        cls,
        adjacency: sparse.csr_array,
        device: torch.device | str = "cpu",
        dtype: torch.dtype = torch.float32,
        shard: Shard = WHOLE,
    ) -> Self:
        return cls(**vars(propagation(adjacency, device, dtype, shard)), adjacency=adjacency)

    @cached_property
    def without_loops(self) -> NodeMatrix:
        """D^-1/2 A' D^-1/2."""
        return self._placed(degree_normalised(self.adjacency).T)

    @cached_property
    def means(self) -> NodeMatrix:
        """A' without its weights, and each row divided by its sum."""
        arcs = self.adjacency.T.tocsr()
        counts = np.diff(arcs.indptr)
        return self._placed(with_values(arcs, 1 / np.repeat(counts, counts)))

    @cached_property
    def looped_sums(self) -> NodeMatrix:
        """A' without its weights, plus I."""
        arcs = self.adjacency.T.tocsr()
        return self._placed(with_values(arcs, np.ones(arcs.nnz)) + sparse.eye_array(arcs.shape[0]))

    @cached_property
    def looped_arcs(self) -> Tensor:
        """The sources above the targets, then a loop at each node.

        A layer that adds the loops itself would wait for the GPU at every step.
        """
        arcs, nodes = self.adjacency.T.tocsr().tocoo(), np.arange(self.adjacency.shape[0])
        ends = np.hstack([np.stack([arcs.col, arcs.row])[:, arcs.col != arcs.row], [nodes, nodes]])
        return torch.tensor(ends, dtype=torch.int64, device=self.matrix.rows.values.device)

    def _placed(self, matrix: sparse.sparray) -> NodeMatrix:
        like = self.matrix.rows.values
        return NodeMatrix.of(matrix, like.device, like.dtype, self.shard)
