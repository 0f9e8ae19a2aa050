"""What only large graphs go through, on graphs that are quick to test."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sbmcd.cluster import coarsening, local_moving
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.quotient import components, quotient, tallying
from sbmcd.compute import threads
from sbmcd.compute.products import product, scaled
from sbmcd.core.membership import one_hot
from sbmcd.metrics.structure import modularity
from sbmcd.neural import sample
from sbmcd.neural.losses.sums import GraphSums
from tests.graphs import planted


@given(st.integers(0, 1000), st.sampled_from([1, 3, 30]), st.booleans(), st.integers(100, 2000))
def test_the_quotient_is_the_dense_product(seed, k, loops, share):
    rng = np.random.default_rng(seed)
    matrix = sparse.csr_array(rng.integers(-1, 2, (40, 40)).astype(float))
    groups = rng.integers(-1, k, 40)
    members = one_hot(groups).toarray()
    expected = members.T @ matrix.toarray() @ members
    expected *= loops | ~np.eye(len(expected), dtype=bool)
    with patch("sbmcd.cluster.quotient._SHARE", share):
        assert np.array_equal(quotient(matrix, groups, loops).toarray(), expected)


@given(st.integers(0, 1000), st.floats(0, 0.05))
def test_components_are_scipys(seed, density):
    half = sparse.random_array((80, 80), density=density, format="csr", rng=seed)
    links = half + half.T
    assert np.array_equal(components(links), connected_components(links)[1])


def test_tallies_are_rows_of_the_dense_product():
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((50, 50), density=0.3, format="csr", rng=rng)
    groups, nodes = rng.integers(-1, 4, 50), rng.permutation(50)[:20]
    expected = (matrix.toarray() @ one_hot(groups, 6).toarray())[nodes]
    assert tallying(matrix, groups, 6)(nodes) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("two_mode", [False, True])
def test_threads_move_nodes_as_well_as_one_and_always_alike(monkeypatch, count, two_mode):
    monkeypatch.setattr(local_moving, "_SHARE", 1000)
    graph = planted(nodes=4000, k=8, avg_degree=30, mixing=0.2)[0]
    arcs = graph.adjacency.tocoo()
    arcs.data *= (arcs.row + arcs.col) % 2 | (not two_mode)
    arcs.eliminate_zeros()
    links = LinkGraph.of(arcs.tocsr(), False)

    def found(limit):
        with threads.thread_limit(limit):
            return coarsening.louvain(links, np.random.default_rng(0))

    def score(labels):
        return modularity(replace(graph, adjacency=links.links), labels)

    assert np.array_equal(together := found(count), found(count))
    assert score(together) > score(found(1)) - 0.02 > 0.6


def test_chunked_products_are_the_dense_ones(monkeypatch):
    monkeypatch.setattr(threads, "_CHUNK_CELLS", 1)
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((300, 200), density=0.05, format="csr", rng=rng)
    dense, left, right = rng.normal(size=(200, 37)), rng.random(300), rng.random(200)
    assert product(matrix, dense) == pytest.approx(matrix.toarray() @ dense, abs=1e-5)
    expected = left[:, None] * matrix.toarray() * right
    assert scaled(matrix, left, right).toarray() == pytest.approx(expected)


def test_pieces_part_the_communities_that_modularity_joins(monkeypatch):
    monkeypatch.setattr(coarsening, "_BATCH", 10_000)
    graph, truth = planted(nodes=10_000, k=500, avg_degree=8, mixing=0.2, degree_exponent=6.0)
    links, rng = LinkGraph.of(graph.adjacency, False), np.random.default_rng(0)
    assert coarsening.louvain(links, rng).max() < 250
    pieces = coarsening.pieces(links, rng)
    assert pieces.max() < 2000
    assert (one_hot(pieces).T @ truth.matrix.sign()).max(axis=1).sum() > 0.98 * graph.nodes


@pytest.mark.parametrize("directed", [False, True])
def test_a_training_sample_has_the_whole_graphs_block_matrix(monkeypatch, directed):
    graph, truth = planted(nodes=30_000, k=4, mixing=0.4)
    labels, rng = truth.labels, np.random.default_rng(0)
    arcs = graph.adjacency.copy()
    if directed:
        arcs.data *= 1 + labels[arcs.indices]
    monkeypatch.setattr(sample, "_SIZE", sample._work(arcs, 4) // 10)
    soft = rng.dirichlet(np.ones(4), graph.nodes) * 0.5 + 0.5 * np.eye(4)[labels]

    def matrix(adjacency, memberships):
        """Times the number of nodes, which makes it a degree, whatever the sample's size."""
        sums = GraphSums(adjacency, rng, dtype=torch.float64)
        return sums.blocks(torch.tensor(memberships)).matrix.numpy() * len(memberships)

    draws = [sample.TrainingSample.of(graph.adjacency, labels, soft, rng) for _ in range(8)]
    assert len(draws[0].nodes) == pytest.approx(graph.nodes / 10, rel=0.01)
    errors = np.array([matrix(d.arcs(arcs), soft[d.nodes]) for d in draws]) / matrix(arcs, soft) - 1
    assert np.abs(errors).max() < 0.1
    assert np.abs(errors.mean(axis=0)).max() < 0.02
