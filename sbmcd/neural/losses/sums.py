"""The graph as a loss sees it: every sum over nodes, edges and non-edges is taken here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from sbmcd.neural.arrays import degree_normalised
from sbmcd.neural.losses.non_edges import NonEdges
from sbmcd.neural.primitives.pairs import Term, sum_over_pairs
from sbmcd.neural.primitives.rates import Pairs, pair_rates
from sbmcd.neural.primitives.shard import WHOLE, NodeMatrix, Shard

_EMPTY = 1e-9
"""Added to a size or a sum of degrees before dividing by it."""
_FEWEST_DRAWS = 1 << 14


@dataclass(frozen=True)
class Blocks:
    """The sums of soft memberships P, nodes x k, that a block model needs (Eq. 3 and 6)."""

    counts: Tensor
    """P'AP, k x k: the weight of the arcs from each community to each."""
    sizes: Tensor
    out_degrees: Tensor
    in_degrees: Tensor

    @cached_property
    def matrix(self) -> Tensor:
        """The block matrix, counts_ij / (sizes_i sizes_j), and 0 for an empty community."""
        sizes = self.sizes + _EMPTY
        return self.counts / torch.outer(sizes, sizes)


class GraphSums:
    """A graph on a device, and the sums over it.

    `adjacency` holds positive weights and no loops, and both arcs of an undirected edge. With
    `negatives` above 0, that many non-edges per arc are sampled at each call in place of the
    closed form. `generator` gives all samples. `loops` adds an arc of weight 1 from each node to
    itself, and leaves the non-edges as they are.

    Under a `shard`, whatever has a row per node has the shard's rows only, and whatever has a
    number per arc has the arcs that leave them. Every sum is over the whole graph.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        generator: np.random.Generator,
        device: torch.device | str = "cpu",
        dtype: torch.dtype = torch.float32,
        negatives: int = 0,
        shard: Shard = WHOLE,
        loops: bool = False,
    ) -> None:
        plain, self.shard, self._loops = adjacency, shard, loops
        if loops:
            adjacency = plain + sparse.eye_array(plain.shape[0], dtype=plain.dtype, format="csr")
        self._source = adjacency
        self.adjacency = NodeMatrix.of(adjacency, device, dtype, shard)
        rows, (before, after) = self.adjacency.matrix.rows, shard.margins
        starts = pad(pad(rows.starts, (before, 0)), (0, after), value=len(rows.values))
        self.edges = Pairs(starts, rows.columns, rows.values)
        self.non_edges = NonEdges(plain, self.edges, generator, shard.world)
        self.nodes, self.arcs, self.negatives = adjacency.shape[0], adjacency.nnz, negatives
        wanted = negatives * max(self.arcs, 1) or max(self.arcs, _FEWEST_DRAWS)
        self._draws = min(wanted, self.non_edges.count)
        masses = np.stack([np.ones(self.nodes), adjacency.sum(axis=1), adjacency.sum(axis=0)], 1)
        self._masses = torch.tensor(shard.own(masses), dtype=dtype, device=device)
        self.out_degrees, self.in_degrees = self._masses[:, 1], self._masses[:, 2]

    @classmethod
    def from_edge_index(
        cls, edge_index: Tensor, nodes: int, weights: Tensor | None = None, seed: int = 0
    ) -> Self:
        """From PyTorch Geometric's 2 x arcs, on its device. Loops are dropped; repeats add up."""
        sources, targets = edge_index.cpu().numpy()
        values = np.ones(len(sources)) if weights is None else weights.detach().cpu().numpy()
        kept = (sources != targets) & (values > 0)
        adjacency = sparse.csr_array((values[kept], (sources[kept], targets[kept])), (nodes, nodes))
        return cls(adjacency, np.random.default_rng(seed), edge_index.device)

    def with_loops(self) -> GraphSums:
        """The same graph with `loops`, drawing from the same generator."""
        plain, like = self.non_edges, self._masses
        where = like.device, like.dtype
        return GraphSums(plain.adjacency, plain.generator, *where, self.negatives, self.shard, True)

    @cached_property
    def normalised(self) -> tuple[NodeMatrix, Tensor]:
        """D_out^-1/2 A D_in^-1/2, and for each node the mean of its row's and column's sums."""
        matrix, like = degree_normalised(self._source), self._masses
        degrees = like.new_tensor(self.shard.own(matrix.sum(axis=0) + matrix.sum(axis=1)) / 2)
        return NodeMatrix.of(matrix, like.device, like.dtype, self.shard), degrees

    def over_nodes(self, values: Tensor) -> Tensor:
        """The sum of the rows of nodes x anything."""
        return self.shard.sum(values.sum(0))

    def inner(self, left: Tensor, right: Tensor) -> Tensor:
        """left' right: the sum over nodes of the outer products of their rows."""
        return self.shard.sum(left.T @ right)

    def arc_rates(self, values: Tensor) -> Tensor:
        """values[u] . values[v] for each arc."""
        whole = self.shard.whole(values)
        return pair_rates(self.edges, whole, whole)

    def sampled_non_edge_rates(self, values: Tensor) -> Tensor:
        """values[u] . values[v] for a fresh sample of non-edges."""
        whole = self.shard.whole(values)
        return pair_rates(self.non_edges.sample(self._draws), whole, whole)

    def mean_over_arcs(self, costs: Tensor) -> Tensor:
        """The mean of one number per arc, each times its arc's weight."""
        return self.shard.sum(costs @ self.edges.weights) / max(self.arcs, 1)

    def mean_over_sample(self, costs: Tensor) -> Tensor:
        """The mean of one number per sampled non-edge."""
        return self.shard.sum(costs.sum()) / max(self._draws, 1)

    def mean_non_edge_rate(self, values: Tensor) -> Tensor:
        """The mean of values[u] . values[v] over the non-edges."""
        return self.over_dyads(values, values, Term(), Term(linear=1), balanced=True)

    def blocks(self, memberships: Tensor) -> Blocks:
        counts = self.inner(memberships, self.adjacency @ memberships)
        return Blocks(counts, *self.inner(self._masses, memberships))

    def degree_corrections(
        self, memberships: Tensor, blocks: Blocks, per_member: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Eq. 6 for each node as a source, from out-degrees, and as a target; nodes x 1 each.

        `per_member` mixes the communities' mean degrees in place of their totals. That is the
        same for hard memberships, but a share in a large, sparse community no longer inflates it.
        """
        totals = torch.stack([blocks.sizes, blocks.out_degrees, blocks.in_degrees], dim=1)
        if per_member:
            totals = totals / (blocks.sizes[:, None] + _EMPTY)
        size, sent, received = (memberships @ totals).split(1, dim=1)
        return (
            size * self.out_degrees[:, None] / (sent + _EMPTY),
            size * self.in_degrees[:, None] / (received + _EMPTY),
        )

    def over_dyads(
        self, source: Tensor, target: Tensor, edge: Term, non_edge: Term, balanced: bool
    ) -> Tensor:
        """The mean of `edge` over the arcs, plus `non_edge` summed over the other pairs u != v.

        The rate of (u, v) is source[u] . target[v]. The second sum is divided by the number of
        its pairs if `balanced`, and else by the number of arcs.

        Without `negatives`, its polynomial part is exact: all pairs, minus the pairs u = v, minus
        the arcs. ln(1 - r) counts there as -r - r^2 / 2, and only what that series leaves over is
        sampled, so the estimate is unbiased at any rate and nearly exact at low ones.
        """
        arcs, absent = max(self.arcs, 1), self.non_edges.count
        edge = edge.times(1 / arcs)
        factors = self.shard.whole(source), self.shard.whole(target)

        def over(pairs: Pairs, term: Term) -> Tensor:
            return self.shard.sum(sum_over_pairs(pairs, *factors, term))

        if absent == 0:
            return over(self.edges, edge)
        non_edge = non_edge.times(1 / (absent if balanced else arcs))
        series = Term()
        if not self.negatives:
            series = Term(
                linear=non_edge.linear - non_edge.complement,
                square=non_edge.square - non_edge.complement / 2,
            )
        total = over(self.edges, edge.plus(series.times(-1)))
        if any(series):
            total = total + self._over_all_dyads(source, target, series)
        if any(rest := non_edge.plus(series.times(-1))):
            sample = self.non_edges.sample(self._draws)
            total = total + over(sample, rest.times(absent / self._draws))
        return total

    def _over_all_dyads(self, source: Tensor, target: Tensor, series: Term) -> Tensor:
        """The sum of linear * r + square * r^2 over arcs and non-edges, in time linear in nodes."""
        own = source.new_zeros(0) if self._loops else (source * target).sum(1)
        rates = self.over_nodes(source) @ self.over_nodes(target) - self.over_nodes(own)
        if not series.square:
            return series.linear * rates
        squares = (self.inner(source, source) * self.inner(target, target)).sum()
        return series.linear * rates + series.square * (squares - self.over_nodes(own**2))
