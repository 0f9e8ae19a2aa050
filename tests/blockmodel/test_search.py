import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score, silhouette_score

from sbmcd.blockmodel import evidence
from sbmcd.blockmodel.chance import rewired
from sbmcd.blockmodel.columns import WIDTH, fold, spread, unfold
from sbmcd.blockmodel.evidence import Counts
from sbmcd.blockmodel.leiden import Network, leiden
from sbmcd.blockmodel.points import k_means, leading_axes, means, silhouette, ward
from sbmcd.blockmodel.polish import merges
from sbmcd.core.membership import one_hot, renumber
from tests.graphs import adjacency_of, blocks

seeds = st.integers(0, 10_000)


@given(seeds, st.booleans(), st.sampled_from([0.5, 1.0, 2.0]))
def test_leiden_gives_connected_communities_that_no_merge_improves(seed, directed, resolution):
    graph = nx.gnm_random_graph(25, 60, seed=seed, directed=directed)
    network = Network.of(adjacency_of(graph), directed)
    labels = leiden(network, resolution, np.random.default_rng(seed))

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
    labels = leiden(Network.of(adjacency, False), 1.0, np.random.default_rng(0), rounds=4)
    assert Counts.of(adjacency, False).merged(labels).modularity == pytest.approx(0.4198, abs=1e-4)


@pytest.mark.parametrize("directed", [False, True])
def test_evidence_is_the_negative_binomial_against_the_poisson(directed):
    adjacency, labels = blocks([[0.4, 0.1, 0], [0.1, 0.3, 0.05], [0, 0.05, 0.5]], 15, directed)
    members = np.eye(3)[labels]
    arcs = members.T @ adjacency.toarray() @ members
    sent, received, total = arcs.sum(1), arcs.sum(0), arcs.sum()
    expected, inside = np.outer(sent, received) / total, np.eye(3, dtype=bool)
    outer = (total - arcs.trace() + 0.5) / (total - expected.trace() + 0.5)
    mean = np.where(inside, (arcs.trace() + 0.5) / total * (sent + received) / 2, outer * expected)
    share = np.where(inside, 1.0 if directed else 0.5, 1.0)
    between = ~inside if directed else np.triu(~inside)

    def ratio(cells):
        count, mu, null = ((share * each)[cells] for each in (arcs, mean, expected))
        best = max(stats.nbinom.logpmf(count, a, a / (a + mu)).sum() for a in evidence._SHAPES)
        return best - stats.poisson.logpmf(count, null).sum()

    found = Counts.of(adjacency, directed).merged(labels).edge_evidence
    assert found == pytest.approx(ratio(inside) + ratio(between), rel=1e-6)


def test_merging_first_rejoins_a_split_community():
    adjacency, labels = blocks(0.02 + 0.3 * np.eye(3))
    split = np.where(np.arange(180) < 30, 3, labels)
    path = list(merges(Counts.of(adjacency, False).merged(split)))
    assert [len(counts) for _, counts in path] == [4, 3, 2, 1]
    assert np.array_equal(path[1][0][split], labels)


def test_a_hub_does_not_cost_a_round_for_each_merge():
    star = Counts.of(adjacency_of(nx.star_graph(3000)), False)
    sizes = [len(counts) for _, counts in merges(star, fewest=1000)]
    assert sizes[-1] == 1000
    assert len(sizes) < 500


def test_the_mean_of_millions_of_like_points_does_not_drift():
    points = np.full((2_000_000, 1), 0.7, np.float32)
    assert means(points, np.zeros(len(points), int))[0] == pytest.approx(0.7, rel=2e-3)


@given(seeds, st.booleans())
def test_rewiring_keeps_degrees_and_components_and_stays_simple(seed, directed):
    parts = [nx.gnm_random_graph(15, 40, seed=seed + i, directed=directed) for i in range(2)]
    adjacency = adjacency_of(nx.disjoint_union(*parts))
    components = connected_components(adjacency, directed=False)[1]
    other = rewired(adjacency, directed, components, np.random.default_rng(seed))
    assert (other != adjacency).nnz > 20
    assert set(other.data) == {1} and not other.diagonal().any()
    assert all(np.array_equal(other.sum(axis), adjacency.sum(axis)) for axis in (0, 1))
    assert np.array_equal(*(components[ends] for ends in other.nonzero()))


def test_folded_communities_unfold_again():
    links, labels = adjacency_of(nx.ring_of_cliques(100, 4)), np.repeat(np.arange(100), 4)
    columns = fold(links, labels)
    assert columns.max() == WIDTH - 1
    assert (columns != np.roll(columns, 1)).all()
    memberships = one_hot(columns[labels]).toarray()
    assert np.array_equal(unfold(memberships, columns, links, labels), labels)


def test_labels_spread_to_all_that_they_can_reach():
    links = adjacency_of(nx.disjoint_union(nx.path_graph(6), nx.path_graph(2)))
    assert spread(links, np.array([4, -1, -1, -1, -1, 2, -1, -1])).tolist() == [
        4,
        4,
        4,
        2,
        2,
        2,
        -1,
        -1,
    ]


def test_silhouette_matches_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(60, 3)), np.r_[np.arange(59) % 3, 3]
    points[:, 0] += labels
    expected = silhouette_score(points, labels, metric="sqeuclidean")
    assert silhouette(points, labels) == pytest.approx(expected, abs=1e-5)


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


def test_merging_clusters_is_wards_method():
    points = np.random.default_rng(0).normal(size=(40, 3))
    expected = fcluster(linkage(points, "ward"), 5, "maxclust")
    assert adjusted_rand_score(ward(points, np.arange(40), 5), expected) == 1
