"""Small graphs with known answers."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.generate import GenerateOptions
from sbmcd.core.graph import Features, Graph
from sbmcd.synthetic.planted import generate


def adjacency_of(graph):
    return sparse.csr_array(nx.to_scipy_sparse_array(graph, weight=None, dtype=float))


def graph_of(source, features=None, **kind):
    adjacency = adjacency_of(source) if isinstance(source, nx.Graph) else source
    ids = pa.array([str(node) for node in range(adjacency.shape[0])])
    return Graph(
        ids, adjacency, features=None if features is None else Features(features, {}), **kind
    )


def planted(with_features=False, **options):
    """A generated graph and its true communities."""
    graph, truth = generate(GenerateOptions.create(**{"nodes": 400, "avg_degree": 20} | options))
    return (graph if with_features else replace(graph, features=None)), truth


def blocks(rates, size=60, directed=False):
    """A Bernoulli block model and its labels."""
    graph = nx.stochastic_block_model([size] * len(rates), rates, seed=1, directed=directed)
    return adjacency_of(graph), np.repeat(np.arange(len(rates)), size)


def reweighted(adjacency, weigh):
    """`weigh(sources, targets)` gives each undirected edge's weight."""
    upper = sparse.triu(adjacency).tocoo()
    upper.data = weigh(upper.row, upper.col).astype(float)
    return graph_of((upper + upper.T).tocsr(), weighted=True)
