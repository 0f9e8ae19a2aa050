"""The graph as an encoder sees it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from scipy import sparse
from torch import Tensor

from sbmcd.neural.arrays import degree_normalised
from sbmcd.neural.encoders.gcn import propagation
from sbmcd.neural.primitives.sparse import SparseMatrix


@dataclass(frozen=True, kw_only=True)
class Neighbours(SparseMatrix):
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
    ) -> Self:
        return cls(**vars(propagation(adjacency, device, dtype)), adjacency=adjacency)

    @cached_property
    def without_loops(self) -> SparseMatrix:
        """D^-1/2 A' D^-1/2."""
        like = self.rows.values
        return SparseMatrix.from_scipy(degree_normalised(self.adjacency).T, like.device, like.dtype)

    @cached_property
    def incoming(self) -> Tensor:
        """A' without its weights, as the sparse tensor that PyTorch Geometric calls `adj_t`."""
        arcs, like = self.adjacency.T.tocsr(), self.rows.values
        starts, sources = (torch.tensor(each).long() for each in (arcs.indptr, arcs.indices))
        ones = torch.ones(arcs.nnz, dtype=like.dtype)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            csr = torch.sparse_csr_tensor(starts, sources, ones, self.shape, check_invariants=False)
        return csr.to(like.device)

    @cached_property
    def edge_index(self) -> Tensor:
        """The sources above the targets, 2 x arcs."""
        return self.incoming.to_sparse_coo().indices().flip(0)
