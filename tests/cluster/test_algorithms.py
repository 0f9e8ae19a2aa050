import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sbmcd.cluster.kmeans import k_means, means, several_nearest
from sbmcd.cluster.leiden import leiden
from sbmcd.cluster.link_graph import LinkGraph
from sbmcd.cluster.spectral import eigenvectors, leading_axes, regularised
from sbmcd.core.membership import renumber
from sbmcd.metrics.structure import modularity
from tests.graphs import adjacency_of, blocks, graph_of

seeds = st.integers(0, 10_000)


@given(seeds, st.booleans(), st.sampled_from([0.5, 1.0, 2.0]))
def test_leiden_gives_connected_communities_that_no_merge_improves(seed, directed, resolution):
    graph = nx.gnm_random_graph(25, 60, seed=seed, directed=directed)
    links = LinkGraph.of(adjacency_of(graph), directed)
    labels = leiden(links, resolution, np.random.default_rng(seed))

    def modularity(labels):
        groups = [np.flatnonzero(labels == each) for each in np.unique(labels)]
        return nx.community.modularity(graph, groups, resolution=resolution)

    found = modularity(labels)
    for a in range(labels.max() + 1):
        assert nx.is_connected(graph.subgraph(np.flatnonzero(labels == a)).to_undirected())
        for b in range(a):
            assert modularity(np.where(labels == a, b, labels)) <= found + 1e-9


def test_leiden_reaches_the_karate_clubs_best_modularity():
    adjacency = adjacency_of(nx.karate_club_graph())
    labels = leiden(LinkGraph.of(adjacency, False), 1.0, np.random.default_rng(0), rounds=4)
    assert modularity(graph_of(adjacency), labels) == pytest.approx(0.4198, abs=1e-4)


def test_the_mean_of_millions_of_like_points_does_not_drift():
    points = np.full((2_000_000, 1), 0.7, np.float32)
    assert means(points, np.zeros(len(points), int))[0] == pytest.approx(0.7, rel=2e-3)


@given(seeds, st.integers(1, 12))
def test_k_means_gives_exactly_k_even_when_points_coincide(seed, k):
    rng = np.random.default_rng(seed)
    labels = k_means(rng.integers(0, 2, (12, 2)).astype(np.float32), k, rng)
    assert np.array_equal(np.unique(labels), np.arange(k))


def test_leading_axes_are_those_of_the_dense_svd():
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((300, 80), density=0.05, rng=0) @ sparse.diags_array(
        0.8 ** np.arange(80)
    )
    mean = matrix.mean(axis=0)
    exact = np.linalg.svd(matrix.toarray() - mean)[2][:4]
    assert np.abs(exact @ leading_axes(matrix.tocsr(), mean, 4, rng)) == pytest.approx(
        np.eye(4), abs=1e-3
    )


def test_renumbering_closes_gaps_and_keeps_the_unplaced():
    assert renumber(np.array([7, -1, 2, 7])).tolist() == [1, -1, 0, 1]


def test_eigenvectors_span_those_of_the_dense_matrix():
    matrix = regularised(blocks(0.05 + 0.2 * np.eye(3), size=100)[0])
    exact = np.linalg.eigh(matrix.toarray())[1][:, -3:]
    found = eigenvectors(matrix, 12, np.random.default_rng(0))[:, :3]
    assert np.linalg.svd(exact.T @ found)[1] == pytest.approx(1, abs=1e-3)


@given(seeds, st.integers(1, 9))
def test_the_nearest_centres_come_in_order(seed, count):
    points, centres = np.split(np.random.default_rng(seed).normal(size=(27, 3)), [20])
    expected = np.linalg.norm(points[:, None] - centres, axis=2).argsort(axis=1)[:, :count]
    assert np.array_equal(several_nearest(points, centres, count), expected)
