"""Samples of the pairs of distinct nodes that have no arc."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from sbmcd.core.membership import entry_rows
from sbmcd.neural.primitives.dropout import device_generator
from sbmcd.neural.primitives.rates import Pairs
from sbmcd.neural.world import World


class NonEdges:
    """Numbers the non-edges in row-major order, so that sampling never has to reject a pair."""

    def __init__(
        self, adjacency: sparse.csr_array, like: Pairs, generator: np.random.Generator, world: World
    ) -> None:
        """The samples take their device and their types from `like`."""
        self.adjacency, self.like, self.generator, self.world = adjacency, like, generator, world
        self.nodes = adjacency.shape[0]
        self.count = self.nodes * (self.nodes - 1) - adjacency.nnz

    @cached_property
    def _before(self) -> Tensor:
        """How many non-edges precede each arc and each pair u = v, in row-major order."""
        arcs = entry_rows(self.adjacency).astype(np.int64) * self.nodes + self.adjacency.indices
        taken = np.sort(np.append(arcs, np.arange(self.nodes) * (self.nodes + 1)))
        return torch.tensor(taken - np.arange(len(taken)), device=self.like.starts.device)

    def sample(self, draws: int) -> Pairs:
        """One non-edge from each of `draws` equal stretches, or all if there are no more.

        Each non-edge is drawn equally often in expectation, and the draws come out sorted. The
        members of a world draw one sample, and each gets its share of it.
        """
        like, device = self.like, self.like.starts.device
        share = self.world.share(min(draws, self.count))
        ranks = torch.arange(share.start, share.stop, device=device)
        if draws < self.count:
            generator = device_generator(self.generator, device)
            within = torch.rand(draws, generator=generator, dtype=torch.float64, device=device)
            ranks = ((ranks + within[share]) * (self.count / draws)).long()
            ranks.clamp_(max=self.count - 1)
        places = ranks + torch.searchsorted(self._before, ranks, right=True)
        row_starts = torch.arange(self.nodes + 1, device=device) * self.nodes
        index = like.starts.dtype if len(places) < 2**31 else torch.int64
        return Pairs(
            torch.searchsorted(places, row_starts).to(index),
            (places % self.nodes).to(index),
            like.weights.new_zeros(len(places)),
        )
