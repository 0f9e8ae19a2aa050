"""Samples of the pairs of distinct nodes that have no arc."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sbmcd.neural.primitives.dropout import device_generator
from sbmcd.neural.primitives.pairs import Pairs


class NonEdges:
    """Numbers the non-edges in row-major order, so that sampling never has to reject a pair."""

    def __init__(self, edges: Pairs, generator: np.random.Generator) -> None:
        self.edges, self.generator = edges, generator
        self.nodes = len(edges.starts) - 1
        self.count = self.nodes * (self.nodes - 1) - len(edges.targets)

    @cached_property
    def _before(self) -> Tensor:
        """How many non-edges precede each arc and each pair u = v, in row-major order."""
        starts, targets = self.edges.starts, self.edges.targets
        nodes = torch.arange(self.nodes, device=starts.device)
        sources = nodes.repeat_interleave(starts.diff(), output_size=len(targets))
        taken = torch.cat([sources * self.nodes + targets, nodes * (self.nodes + 1)]).sort().values
        return taken - torch.arange(len(taken), device=starts.device)

    def sample(self, draws: int) -> Pairs:
        """One non-edge from each of `draws` equal stretches, or all if there are no more.

        Each non-edge is drawn equally often in expectation, and the draws come out sorted.
        """
        edges, device = self.edges, self.edges.starts.device
        ranks = torch.arange(min(draws, self.count), device=device)
        if draws < self.count:
            generator = device_generator(self.generator, device)
            within = torch.rand(draws, generator=generator, dtype=torch.float64, device=device)
            ranks = ((ranks + within) * (self.count / draws)).long().clamp_(max=self.count - 1)
        places = ranks + torch.searchsorted(self._before, ranks, right=True)
        row_starts = torch.arange(self.nodes + 1, device=device) * self.nodes
        index = edges.starts.dtype if len(places) < 2**31 else torch.int64
        return Pairs(
            torch.searchsorted(places, row_starts).to(index),
            (places % self.nodes).to(index),
            edges.weights.new_zeros(len(places)),
        )
