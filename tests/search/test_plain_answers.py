"""Each kind of input whose answer is plain, at a size that is quick. No setting is given."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from sbmcd import CommunityDetector
from tests.graphs import adjacency_of

CASES = {}


def case(floor):
    """The function gives a graph, features and labels. A node labelled -1 may go anywhere."""
    return lambda build: CASES.setdefault(build.__name__, (build, floor))


def symmetric(sources, targets, nodes):
    arcs = sparse.csr_array((1.0 * (sources != targets), (sources, targets)), (nodes, nodes))
    return (arcs + arcs.T).sign()


def noisy_blocks(rng, k, size, inside, anywhere):
    nodes = k * size
    near, far = rng.integers(nodes, size=int(nodes * inside / 2)), int(nodes * anywhere / 2)
    partners = near // size * size + rng.integers(size, size=len(near))
    ends = np.hstack([[near, partners], rng.integers(nodes, size=(2, far))])
    return symmetric(*ends, nodes), np.arange(nodes) // size


def points(rng, labels, columns, apart):
    return rng.normal(
        rng.normal(0, apart / (2 * columns) ** 0.5, (labels.max() + 1, columns))[labels]
    )


def table(values):
    return pd.DataFrame(values).add_prefix("x").rename_axis("id").reset_index()


def all_pairs(weights):
    upper = np.triu(weights, 1)
    return sparse.csr_array(upper + upper.T)


@case(1)
def similarities_in_a_narrow_range(rng):
    labels = np.arange(48) // 12
    return all_pairs(rng.normal(0.75 + 0.1 * (labels[:, None] == labels), 0.02)), None, labels


@case(1)
def small_cliques_with_a_few_repeating_weights(rng):
    graph = nx.barbell_graph(7, 0)
    for clique in range(7), range(7, 14):
        for at, pair in enumerate(graph.subgraph(clique).edges):
            graph.edges[pair]["weight"] = (1, 2, 1.5)[at % 3]
    return nx.to_scipy_sparse_array(graph), None, np.arange(14) // 7


@case(0.95)
def correlations_with_a_common_factor(rng):
    labels = np.arange(120) // 20
    series = rng.normal(0.45 * rng.normal(size=(6, 400))[labels] + 0.7 * rng.normal(size=400), 0.6)
    return all_pairs(np.corrcoef(series)), None, labels


@case(0.6)
def few_noisy_blocks(rng):
    graph, labels = noisy_blocks(rng, 3, 900, 6, 8)
    return graph, None, labels


@case(0.95)
def many_small_blocks(rng):
    graph, labels = noisy_blocks(rng, 70, 25, 12, 10)
    return graph, None, labels


@case(1)
def a_ring_of_cliques(rng):
    return adjacency_of(nx.ring_of_cliques(400, 5)), None, np.arange(2000) // 5


@case(1)
def a_shorter_ring_with_unrelated_features(rng):
    return adjacency_of(nx.ring_of_cliques(90, 5)), rng.normal(size=(450, 6)), np.arange(450) // 5


@case(0.95)
def cliques_on_a_giant(rng):
    graph = nx.disjoint_union(nx.gnm_random_graph(2000, 10_000, seed=0), nx.caveman_graph(30, 6))
    graph.add_edges_from((2000 + 6 * clique, clique) for clique in range(30))
    return adjacency_of(graph), None, np.r_[np.full(2000, -1), np.arange(180) // 6]


@case(0.9)
def teams_under_hubs(rng):
    graph = nx.connected_caveman_graph(8, 9)
    graph.add_edges_from((72 + hub, node) for hub, node in np.argwhere(rng.random((3, 72)) < 0.8))
    return adjacency_of(graph), None, np.r_[np.arange(72) // 9, -1, -1, -1]


@case(1)
def a_directed_tree_of_files(rng):
    tree = nx.DiGraph([(file // 11 * 11, file) for file in range(55) if file % 11])
    tree.add_edges_from((55, folder) for folder in range(0, 55, 11))
    return nx.to_scipy_sparse_array(tree, range(56)), None, np.r_[np.arange(55) // 11, -1]


@case(1)
def neighbours_in_far_clouds(rng):
    labels = np.arange(600) // 150
    near = kneighbors_graph(points(rng, labels, 8, 40), 12)
    return symmetric(*near.nonzero(), 600), None, labels


@case(0.9)
def many_classes_with_weak_edges(rng):
    graph, labels = noisy_blocks(rng, 40, 30, 1, 4)
    return graph, points(rng, labels, 48, 12), labels


@case(0.95)
def more_clouds_than_k_means_looks_for(rng):
    labels = np.arange(1200) // 15
    return None, points(rng, labels, 40, 16), labels


@case(0.95)
def clouds_on_a_lattice(rng):
    labels = np.arange(720) // 60
    return None, rng.normal(14 * np.column_stack([labels // 4, labels % 4])), labels


@case(0.95)
def clouds_in_a_row_of_many_columns(rng):
    labels = np.arange(240) // 80
    return None, rng.normal(4.0 * labels[:, None] + np.zeros(14)), labels


@case(0.6)
def blank_rows(rng):
    graph, labels = noisy_blocks(rng, 4, 150, 4, 4)
    values = points(rng, labels, 10, 8)
    values[rng.random(600) < 0.5] = np.nan
    return graph, table(values), labels


@case(0.9)
def missing_cells(rng):
    labels = np.arange(400) // 100
    values = points(rng, labels, 8, 14)
    return None, table(np.where(rng.random(values.shape) < 0.15, np.nan, values)), labels


@case(0.9)
def unrelated_categories(rng):
    graph, labels = noisy_blocks(rng, 6, 60, 10, 8)
    return (
        graph,
        table(np.char.add("kind ", rng.integers([2, 5, 20], size=(360, 3)).astype(str))),
        labels,
    )


@case(0.9)
def words_categories_and_measurements_in_one_table(rng):
    """Each kind knows one of three halvings, and the edges know a little of all."""
    graph, labels = noisy_blocks(rng, 8, 60, 3, 5)
    rates = np.where(np.arange(30) % 2 == labels[:, None] % 2, 0.5, 0.02)
    frame = table(rng.poisson(rates)).assign(size=rng.normal(8.0 * (labels // 4)))
    return graph, frame.assign(kind=np.where(labels // 2 % 2, "odd", "even")), labels


@pytest.mark.parametrize("name", CASES)
def test_a_plain_answer_is_found(name):
    build, floor = CASES[name]
    graph, features, labels = build(np.random.default_rng(1))
    found = CommunityDetector(threads=1).fit_predict(graph, features)
    assert adjusted_rand_score(labels[labels >= 0], found[labels >= 0]) >= floor


def heavy_tailed(rng):
    chances = rng.pareto(1.8, 800) + 1
    return symmetric(*rng.choice(800, (2, 5000), p=chances / chances.sum()), 800), None


NOISE = {
    "hubs": heavy_tailed,
    "similarities": lambda rng: (all_pairs(rng.normal(0.8, 0.03, (90, 90))), None),
    "cloud": lambda rng: (None, rng.normal(size=(500, 12))),
    "graph and cloud": lambda rng: (
        noisy_blocks(rng, 1, 500, 10, 0)[0],
        rng.normal(size=(500, 12)),
    ),
    "ratings": lambda rng: (None, table(rng.binomial(4, 0.5, (400, 5)) + 1)),
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_is_not_divided(name):
    found = CommunityDetector(threads=1).fit(*NOISE[name](np.random.default_rng(1)))
    assert found.n_communities_ == 1 and not found.summary_["divided"]


@pytest.mark.parametrize("stray", [nx.path_graph(2), nx.complete_graph(4), nx.star_graph(5)])
def test_stray_components_do_not_change_how_another_is_split(stray):
    main = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    alone, among = (
        CommunityDetector(threads=1, epochs=0).fit_predict(graph, weight=None)[: len(main)]
        for graph in (main, nx.disjoint_union_all([main, *[stray] * 25]))
    )
    assert adjusted_rand_score(alone, among) == 1


def test_a_small_graph_with_hubs_has_no_catch_all_community():
    graph = nx.les_miserables_graph()
    found = CommunityDetector(threads=1).fit(graph).communities_
    best = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert nx.community.modularity(graph, found) > 0.85 * best
    assert max(map(len, found)) < len(graph) / 3
