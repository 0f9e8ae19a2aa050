"""What the default must find, with no setting but those that a user would give."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits

from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Features, Graph
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.metrics.agreement import nmi
from sbmcd.neural.network import Network
from sbmcd.workflows.fit import fit
from sbmcd.workflows.predict import predict
from tests.graphs import blocks, graph_of, planted, reweighted

MACHINE = Machine(device="cpu", threads=1)
SBM_LOSSES = ["bernoulli", "poisson", "bernoulli-dc", "poisson-dc", "match"]


class Notes(Observer):
    text = ""

    def note(self, message):
        self.text += message


def run(graph, notes=None, **given):
    return fit(graph, Settings.create(**given), MACHINE, notes or Observer())


def labels_of(graph, notes=None, **given):
    return run(graph, notes, **given).membership.labels


@pytest.mark.parametrize("size", [3, 4, 7])
def test_two_cliques(size):
    assert nmi(labels_of(graph_of(nx.barbell_graph(size, 0))), np.repeat([0, 1], size)) == 1


def test_the_karate_club_splits_in_two():
    club = nx.karate_club_graph()
    labels = labels_of(graph_of(club))
    officers = np.array([name == "Officer" for _, name in club.nodes(data="club")])
    assert labels.max() == 1
    assert min((labels == officers).sum(), (labels != officers).sum()) <= 2


@pytest.mark.parametrize(("k", "nodes"), [(3, 300), (45, 1200)])
def test_planted_k_is_found_beyond_the_networks_width(k, nodes):
    graph, truth = planted(k=k, nodes=nodes)
    found = run(graph).membership
    assert found.k == k
    assert nmi(found.labels, truth.labels) > 0.96
    assert (np.diff(found.sizes) <= 0).all()


def test_every_sbm_loss_trains_to_an_answer_of_its_own():
    graph, truth = planted(k=4, mixing=0.45)
    results = [run(graph, loss=loss) for loss in SBM_LOSSES] + [run(graph, epochs=0)]
    assert all(nmi(each.membership.labels, truth.labels) > 0.85 for each in results)
    assert len({each.membership.matrix.data.tobytes() for each in results}) == 6


@pytest.mark.parametrize("degree", [2, 6, 20])
def test_a_random_graph_is_one_community_per_component(degree):
    result = run(graph := graph_of(nx.gnm_random_graph(300, 150 * degree, seed=0)))
    labels = result.membership.labels
    components = connected_components(graph.adjacency)[1]
    assert nmi(labels[graph.linked], components[graph.linked]) == pytest.approx(1)
    assert (labels[~graph.linked] == -1).all()
    assert not result.verdict.divided


@pytest.mark.parametrize("given", [{}, {"resolution": 0.1}, {"min_size": 3}])
def test_no_community_spans_two_components(given):
    parts = [nx.ring_of_cliques(4, 5), *(nx.path_graph(2 + i % 3) for i in range(60))]
    graph = graph_of(nx.disjoint_union_all(parts))
    labels, components = labels_of(graph, **given), connected_components(graph.adjacency)[1]
    assert all(len(set(components[labels == each])) == 1 for each in range(labels.max() + 1))
    too_small = np.bincount(components)[components] < given.get("min_size", 1)
    assert np.array_equal(labels == -1, too_small)


@pytest.mark.parametrize("kind", ["edges", "features", "general", "paper"])
@pytest.mark.parametrize("k", [1, 2, 9, 60])
def test_k_means_exactly_k(kind, k):
    graph, _ = planted(kind == "features", k=3, nodes=60, avg_degree=8)
    given = {"general": {"structure": "general"}, "paper": {"preset": "paper"}}.get(kind, {})
    assert run(graph, k=k, epochs=5, **given).membership.k == k


def test_max_k_resolution_and_min_size():
    graph, _ = planted(k=6, nodes=300)
    asked = [{"max_k": 4}, {"max_k": 10}, {"resolution": 0.5}, {"resolution": 2}]
    assert [run(graph, epochs=5, **given).membership.k for given in asked[:3]] == [4, 6, 3]
    assert run(graph, epochs=5, **asked[3]).membership.k > 8
    assert run(graph, min_size=70, epochs=5).membership.sizes.min() >= 70
    with pytest.raises(InputError, match="do not fit in the 300 nodes"):
        run(graph, k=6, min_size=70)


def test_resolution_and_min_size_leave_a_small_component_unplaced():
    graph = graph_of(nx.disjoint_union(nx.ring_of_cliques(4, 6), nx.path_graph(2)))
    labels = labels_of(graph, resolution=2.0, min_size=3, epochs=0)
    assert labels[24:].tolist() == [-1, -1]
    assert np.bincount(labels[:24]).min() >= 3


def test_features_rescue_a_faint_graph_and_noise_features_cost_nothing():
    graph, truth = planted(True, k=4, avg_degree=8, mixing=0.6)
    alone = nmi(labels_of(replace(graph, features=None)), truth.labels)
    assert nmi(labels_of(graph), truth.labels) > max(0.9, alone + 0.3)

    graph, truth = planted(k=4)
    noisy = run(
        replace(graph, features=Features(np.random.default_rng(0).normal(size=(400, 30)), {}))
    )
    assert nmi(noisy.membership.labels, labels_of(graph)) > 0.99
    assert noisy.verdict.evidence.features < 5


@pytest.mark.parametrize("edges", [0, 1200])
@pytest.mark.parametrize("kind", ["continuous", "counts", "binary"])
def test_features_decide_when_the_edges_are_noise_or_missing(kind, edges):
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    words = sparse.csr_array(rng.poisson(rng.gamma(0.3, 0.5, (3, 200))[truth]).astype(float))
    points = rng.normal(size=(300, 6)) + 5 * np.eye(6)[truth] + 3 * np.eye(6)[truth + 3]
    features = {"continuous": points, "counts": words, "binary": words.sign()}[kind]
    graph = graph_of(nx.gnm_random_graph(300, edges, seed=0), features)
    assert nmi(labels_of(graph), truth) > 0.95


def test_weights_inform_whatever_their_unit_and_tail():
    graph, truth = graph_of(nx.gnm_random_graph(200, 3000, seed=0)), np.arange(200) % 4
    tail = np.random.default_rng(0).lognormal(0, 1, 3000)
    found = [
        run(reweighted(graph.adjacency, lambda u, v, c=c: c * tail * 50 ** (u % 4 == v % 4)))
        for c in (1, 1000)
    ]
    assert nmi(found[0].membership.labels, truth) > 0.9
    assert (found[0].membership.matrix != found[1].membership.matrix).nnz == 0

    graph, truth = planted(k=4)
    byte_counts = np.random.default_rng(0).lognormal(8, 4, graph.edges)
    assert (
        nmi(labels_of(reweighted(graph.adjacency, lambda u, v: byte_counts)), truth.labels) > 0.95
    )


def test_general_structure_finds_blocks_that_link_elsewhere():
    adjacency, truth = blocks(0.01 + 0.25 * np.eye(4)[[1, 0, 3, 2]], size=40)
    assert nmi(labels_of(graph_of(adjacency), structure="general"), truth) > 0.95


def test_a_two_mode_graph_keeps_its_sides_when_read_as_directed():
    adjacency, truth = blocks([[0, 0.2], [0, 0]], size=40, directed=True)
    assert nmi(labels_of(graph_of(adjacency, directed=True), structure="general"), truth) == 1


def test_few_features_are_not_cut_finer_than_the_edges_allow():
    graph, truth = planted(True, k=5, nodes=2000, avg_degree=6, mixing=0.5, feature_dim=3)
    found = run(graph, epochs=10).membership
    assert 4 <= found.k <= 7 and nmi(found.labels, truth.labels) > 0.6


def test_noise_features_alone_are_one_community():
    result = run(graph_of(nx.empty_graph(300), np.random.default_rng(0).normal(size=(300, 5))))
    assert result.membership.k == 1 and not result.verdict.divided


def test_direction_alone_can_show_the_blocks():
    cycle = 0.3 * np.roll(np.eye(3), 1, axis=1)
    adjacency, truth = blocks(cycle + 0.15 * np.eye(3), size=40, directed=True)
    assert nmi(labels_of(graph_of(adjacency, directed=True), structure="general"), truth) > 0.95
    assert labels_of(graph_of((adjacency + adjacency.T).sign()), structure="general").max() == 0


def test_the_least_confident_nodes_are_wrong_most_often():
    graph, truth = planted(k=3, nodes=900, avg_degree=10, mixing=0.45)
    found = run(graph, k=3).membership
    meaning = (found.matrix.sign().T @ truth.matrix).argmax(axis=1)
    wrong = (meaning[found.labels] != truth.labels)[np.argsort(found.matrix.sum(axis=1))]
    assert wrong[:90].mean() > 3 * wrong[90:].mean() > 0


def test_a_start_that_training_collapses_is_kept(monkeypatch):
    train = Network.train

    def collapse(network, *arguments):
        history = train(network, *arguments)
        with torch.no_grad():
            network.module.mean.fill_(-100)
            network.module.skip[:, 0] += 1
        return history

    monkeypatch.setattr(Network, "train", collapse)
    (graph, truth), notes = planted(k=4), Notes()
    assert nmi(labels_of(graph, notes, refine=False), truth.labels) > 0.95
    assert "Training lost evidence" in notes.text


@pytest.mark.parametrize("with_features", [False, True])
def test_new_nodes_join_the_old_communities(with_features):
    graph, truth = planted(with_features, k=4)
    old = np.arange(400) % 5 > 0
    features = graph.features and replace(graph.features, matrix=graph.features.matrix[old])
    result = run(Graph(graph.ids.filter(old), graph.adjacency[old][:, old], features=features))
    labels = predict(result.model, graph, MACHINE).labels
    assert (labels[old] == result.membership.labels).mean() > 0.97
    assert nmi(labels, truth.labels) > 0.95


def test_a_new_component_is_not_placed():
    model = run(graph_of(nx.barbell_graph(5, 0))).model
    grown = graph_of(nx.disjoint_union(nx.barbell_graph(5, 0), nx.path_graph(3)))
    assert predict(model, grown, MACHINE).labels[10:].tolist() == [-1] * 3


def test_features_alone_show_the_digits():
    pixels, digits = load_digits(return_X_y=True)
    found = labels_of(graph_of(sparse.csr_array((len(digits), len(digits))), pixels))
    assert nmi(found, digits) > 0.65
