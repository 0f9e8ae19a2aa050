"""The way that large graphs take, with the limits lowered so that small ones take it."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from sbmcd.cluster import coarsening
from sbmcd.compute import threads
from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Graph
from sbmcd.metrics.agreement import nmi
from sbmcd.neural import sample
from sbmcd.preprocess import neighbours, sampling
from sbmcd.search import budget
from sbmcd.workflows.fit import fit
from sbmcd.workflows.predict import predict
from tests.graphs import blocks, graph_of, planted
from tests.search.test_plain_answers import CASES


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(budget, "LARGE", 0)
    monkeypatch.setattr(budget, "_SWEEP_WORK", 0)
    monkeypatch.setattr(coarsening, "_BATCH", 20_000)
    monkeypatch.setattr(sample, "_SIZE", 30_000)
    monkeypatch.setattr(threads, "_CHUNK_CELLS", 20_000)
    monkeypatch.setattr(sampling, "SAMPLE", 1000)


def run(graph, **given):
    return fit(graph, Settings.create(epochs=10, **given), Machine(device="cpu", threads=1))


@pytest.mark.parametrize(("k", "columns"), [(5, 0), (100, 0), (8, 4), (8, 40)])
def test_planted_communities_are_found_and_predicted_again(k, columns):
    graph, truth = planted(True, nodes=4000, k=k, feature_dim=columns)
    result = run(graph)
    assert len(result.losses) == 10
    assert result.membership.k == k
    assert nmi(result.membership.labels, truth.labels) > 0.97
    again = predict(result.model, graph, Machine(device="cpu", threads=1))
    assert (again.matrix != result.membership.matrix).nnz == 0


def test_searches_that_take_turns_find_the_same(monkeypatch):
    graph = planted(nodes=3000, k=6, mixing=0.5)[0]
    together = run(graph).membership.matrix
    monkeypatch.setattr(budget, "_HUGE", 0)
    assert (run(graph).membership.matrix != together).nnz == 0


def test_a_directed_graph():
    graph, truth = planted(nodes=3000, k=6)
    one_way = replace(graph, adjacency=sparse.triu(graph.adjacency, format="csr"), directed=True)
    assert nmi(run(one_way).membership.labels, truth.labels) > 0.97


def test_features_alone(monkeypatch):
    monkeypatch.setattr(neighbours, "_SAMPLE", 1000)
    graph, truth = planted(True, nodes=3000, k=4, feature_dim=20)
    alone = Graph(graph.ids, sparse.csr_array((3000, 3000)), features=graph.features)
    assert nmi(run(alone).membership.labels, truth.labels) > 0.9


@pytest.mark.parametrize("name", ["a_ring_of_cliques", "cliques_on_a_giant", "few_noisy_blocks"])
def test_size_does_not_change_a_plain_answer(name):
    build, floor = CASES[name]
    adjacency, _, labels = build(np.random.default_rng(1))
    found = run(graph_of(adjacency)).membership.labels
    assert adjusted_rand_score(labels[labels >= 0], found[labels >= 0]) >= floor


def test_a_random_graph_has_one_community():
    assert run(graph_of(nx.random_regular_graph(10, 3000, seed=0))).membership.k == 1


@pytest.mark.parametrize("k", [2, 9, 150])
def test_any_k_can_be_asked_for(k):
    assert run(planted(nodes=1000, k=5)[0], k=k).membership.k == k


def test_k_can_exceed_the_distinct_feature_rows():
    graph = graph_of(nx.empty_graph(1200), np.eye(3)[np.arange(1200) % 3])
    assert run(graph, k=7).membership.k == 7


def test_weights_that_alone_show_the_communities():
    graph, truth = planted(nodes=2000, k=4, mixing=0.95, avg_degree=40)
    arcs = graph.adjacency.tocoo()
    arcs.data = np.where(truth.labels[arcs.row] == truth.labels[arcs.col], 20.0, 1.0)
    weighted = replace(graph, adjacency=arcs.tocsr(), weighted=True)
    assert nmi(run(weighted).membership.labels, truth.labels) > 0.9


def test_blocks_that_link_across():
    adjacency, labels = blocks(0.05 * (1 - np.eye(3)), 400)
    assert nmi(run(graph_of(adjacency), structure="general").membership.labels, labels) > 0.97
