"""What a network can read of a graph that has no features (`--node-inputs`)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from sbmcd.cluster.kmeans import unit_rows
from sbmcd.cluster.spectral import leading_axes
from sbmcd.core.graph import Graph, Matrix
from sbmcd.core.membership import one_hot
from sbmcd.preprocess.deepwalk import deepwalk

_WIDTH = 64
_KATZ_DECAY = 0.5
"""As a share of the largest decay at which the series converges."""
_KATZ_TERMS = 12


@dataclass(frozen=True)
class NodeInputs:
    """It holds what its kind needs: a `width`, a `mean` and a `spread`, or a `table`."""

    width: int | None = None
    mean: np.ndarray | None = None
    spread: np.ndarray | None = None
    table: np.ndarray | None = None

    @classmethod
    def fit(cls, graph: Graph, kind: str, rng: np.random.Generator) -> Self:
        if kind == "identity":
            return cls(width=graph.nodes)
        if kind == "centralities":
            values = centralities(graph)
            spread = np.maximum(values.std(axis=0), 1e-3) * values.shape[1] ** 0.5
            return cls(mean=values.mean(axis=0), spread=spread)
        table = {"deepwalk": deepwalk, "hope": hope}[kind](graph, _WIDTH, rng)
        return cls(table=(unit_rows(table) * graph.linked[:, None]).astype(np.float32))

    def apply(self, graph: Graph, known: np.ndarray) -> Matrix:
        """Nodes x columns, in rows of length about 1. `known` has each node's place, or -1.

        Centralities are measured on this graph. A new node has no identity, and its embedding is
        the direction of its known neighbours' sum.
        """
        if self.width is not None:
            return one_hot(known, int(self.width)).astype(np.float32)
        if self.table is None:
            return ((centralities(graph) - self.mean) / self.spread).astype(np.float32)
        values = one_hot(known, len(self.table)) @ self.table
        values[known < 0] = unit_rows(graph.symmetric[known < 0] @ values)
        return values.astype(np.float32)


def centralities(graph: Graph) -> np.ndarray:
    """ln(1 + x) of degree, triangles, core number, egonet edges, PageRank and greedy colour.

    They ignore direction and weights. PageRank is scaled to a mean of 1.
    """
    import networkx as nx

    plain = nx.empty_graph(graph.nodes)
    plain.add_edges_from(np.transpose(sparse.triu(graph.symmetric).nonzero()).tolist())
    measures = nx.triangles, nx.core_number, nx.pagerank, nx.greedy_color
    triangles, core, rank, colour = (
        np.array([by_node[node] for node in plain]) for by_node in (f(plain) for f in measures)
    )
    degree = np.diff(graph.symmetric.indptr)
    columns = degree, triangles, core, degree + triangles, rank * graph.nodes, colour
    return np.log1p(np.column_stack(columns))


def hope(graph: Graph, width: int, rng: np.random.Generator) -> np.ndarray:
    """HOPE (Ou et al. 2016): the leading singular vectors of Katz's S = sum of (beta A)^l, l >= 1.

    S is only ever applied to thin matrices. The result is U sqrt(sigma), and on a directed graph
    V sqrt(sigma) beside it.
    """
    radius = eigsh(graph.symmetric, 1, which="LA", v0=np.ones(graph.nodes), tol=1e-4)[0][0]
    step = graph.adjacency * (_KATZ_DECAY / radius)
    katz = LinearOperator(
        step.shape,
        matvec=lambda x: _series(step, x),
        matmat=lambda x: _series(step, x),
        rmatmat=lambda x: _series(step.T, x),
    )
    right = leading_axes(katz, np.zeros(graph.nodes), width, rng)
    left = katz @ right
    roots = np.linalg.norm(left, axis=0) ** 0.5
    return np.hstack([left / roots, right * roots]) if graph.directed else left / roots


def _series(step: sparse.csr_array, x: np.ndarray) -> np.ndarray:
    total = np.zeros(x.shape)
    for _ in range(_KATZ_TERMS):
        total = step @ (x + total)
    return total
