from dataclasses import asdict, replace
from math import comb, factorial, log2

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from sbmcd.core.graph import Graph
from sbmcd.metrics import counting
from sbmcd.metrics.structure import conductance, description_length, description_saving, modularity

KARATE = nx.karate_club_graph()
CLUBS = np.array([KARATE.nodes[v]["club"] == "Officer" for v in KARATE], int)
ONE_WAY = nx.DiGraph(list(KARATE.edges(data=True)))


def as_graph(network):
    nodes = sorted(network)
    adjacency = nx.to_scipy_sparse_array(network, nodes, dtype=float)
    return Graph(pa.array(map(str, nodes)), adjacency, network.is_directed())


@pytest.mark.parametrize("network", [KARATE, ONE_WAY])
@pytest.mark.parametrize("labels", [CLUBS, np.arange(34) % 5 * 2 - 1])
def test_modularity_and_conductance_match_networkx(network, labels):
    groups = [set(np.flatnonzero(labels == label)) for label in set(labels)]
    graph = as_graph(network)
    assert modularity(graph, labels) == pytest.approx(nx.community.modularity(network, groups))
    expected = np.mean([nx.conductance(KARATE, group, weight="weight") for group in groups])
    assert conductance(graph, labels) == pytest.approx(expected)


def test_one_community():
    graph, labels = as_graph(KARATE), np.zeros(34, int)
    assert modularity(graph, labels) == pytest.approx(0)
    assert conductance(graph, labels) == 0
    assert description_saving(graph, description_length(graph, labels)) == 0


def test_description_length_of_two_joined_triangles():
    length = description_length(as_graph(nx.barbell_graph(3, 0)), np.array([0, 0, 0, 1, 1, 1]))
    assert asdict(length) == pytest.approx(
        {
            "partition": log2(6 * 5 * comb(6, 3)),
            "edge_counts": log2(comb(3 + 7 - 1, 7)),
            # Seven splits into at most three parts in 8 ways, and (2, 2, 3) has 3 orders.
            "degrees": 2 * log2(8 * 3),
            "adjacency": 2 * log2(factorial(7) / (6 * 4 * 2) / (2 * 2 * 6)),
        }
    )


@pytest.mark.parametrize(
    ("network", "clubs", "one_block"),
    [(KARATE, 332.798541765, 321.562486431), (ONE_WAY, 356.710702226, 363.718646310)],
)
def test_description_length_matches_graph_tool(network, clubs, one_block):
    """The figures are graph-tool 2.98's `BlockState.entropy()`, in bits."""
    graph = as_graph(network)
    length = description_length(graph, CLUBS)
    assert length.total == pytest.approx(clubs)
    assert description_saving(graph, length) == pytest.approx(one_block - clubs)


def test_only_real_communities_save_bits():
    labels = np.arange(120) // 30
    for inside, sign in [(0.4, 1), (0.05, -1)]:
        graph = as_graph(nx.planted_partition_graph(4, 30, inside, 0.05, seed=0))
        assert np.sign(description_saving(graph, description_length(graph, labels))) == sign


@pytest.mark.parametrize(
    "score", [modularity, conductance, lambda *a: description_length(*a).total]
)
def test_scaling_the_weights_changes_nothing(score):
    graph = as_graph(KARATE)
    scaled = replace(graph, adjacency=graph.adjacency * 1e-3)
    assert score(scaled, CLUBS) == pytest.approx(score(graph, CLUBS))


def test_integer_partitions():
    counts = np.exp(counting.log_partitions(np.array([0, 7, 10, 100]), np.array([4, 3, 1, 500])))
    assert counts == pytest.approx([1, 8, 1, 190_569_292])


def test_approximate_partitions_are_near_the_exact_ones(monkeypatch):
    total, parts = np.full(4, 3000), np.array([3, 30, 300, 3000])
    exact = counting.log_partitions(total, parts)
    monkeypatch.setattr(counting, "_EXACT_BELOW", 0)
    assert counting.log_partitions(total, parts) == pytest.approx(exact, abs=0.02)
