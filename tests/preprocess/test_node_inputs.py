import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from sbmcd.core.graph import Graph
from sbmcd.preprocess.node_inputs import NodeInputs, centralities, hope


def graph_of(adjacency, directed=False):
    ids = pa.array(map(str, range(adjacency.shape[0])))
    return Graph(ids, sparse.csr_array(adjacency, dtype=float), directed)


def test_centralities_of_a_triangle_with_a_tail():
    paw = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3)])
    paw.add_node(4)
    found = np.expm1(centralities(graph_of(nx.to_numpy_array(paw)))).T
    counts = [[2, 2, 3, 1, 0], [1, 1, 1, 0, 0], [2, 2, 2, 1, 0], [3, 3, 4, 1, 0]]
    np.testing.assert_allclose(found[:4], counts)
    np.testing.assert_allclose(found[4], 5 * np.array(list(nx.pagerank(paw).values())))
    assert sorted(found[5, :3].round()) == [0, 1, 2]


def test_hope_factorises_the_katz_matrix():
    rng = np.random.default_rng(0)
    arcs = (rng.random((30, 30)) < 0.2) * (1 - np.eye(30))
    step = 0.5 * arcs / np.linalg.eigvalsh(arcs + arcs.T).max()
    left, values, right = np.linalg.svd(np.linalg.solve(np.eye(30) - step, step))
    sources, targets = np.hsplit(hope(graph_of(arcs, directed=True), 14, rng), 2)
    best = left[:, :14] * values[:14] @ right[:14]
    np.testing.assert_allclose(sources @ targets.T, best, atol=1e-4)


def test_deepwalk_follows_the_weights():
    same = np.arange(30)[:, None] % 3 == np.arange(30) % 3
    graph = graph_of(np.where(same, 100, 1) * (1 - np.eye(30)))
    table = NodeInputs.fit(graph, "deepwalk", np.random.default_rng(0)).table
    alike = table @ table.T
    assert alike[same].min() > 0.8 and alike[~same].max() < 0


@pytest.mark.parametrize("kind", ["deepwalk", "hope"])
def test_a_new_node_takes_after_its_neighbours(kind):
    old = nx.karate_club_graph()
    stage = NodeInputs.fit(graph_of(nx.to_numpy_array(old)), kind, np.random.default_rng(0))
    old.add_edge(34, 7)
    old.add_node(35)
    found = stage.apply(graph_of(nx.to_numpy_array(old)), np.r_[0:34, -1, -1])
    expected = np.vstack([stage.table, stage.table[7], 0 * stage.table[7]])
    np.testing.assert_allclose(found, expected, atol=1e-6)
