import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sbmcd import read_graph
from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Features
from sbmcd.core.membership import Membership, one_hot
from sbmcd.metrics.borders import border_nodes
from sbmcd.metrics.profiles import block_matrix, profiles
from sbmcd.metrics.succession import successors
from sbmcd.metrics.traits import Trait, find_traits

KARATE = nx.karate_club_graph()
GRAPH = read_graph(KARATE)
CLUBS = np.array([club == "Officer" for _, club in KARATE.nodes(data="club")]).astype(int)


def test_profiles_of_a_cover_agree_with_networkx():
    groups = [set(range(10)), set(), set(range(6, 34))]
    cover = sparse.csr_array([[0.5 * (node in group) for group in groups] for node in KARATE])
    found = profiles(GRAPH, Membership(GRAPH.ids, cover))
    assert [(profile.community, profile.size) for profile in found] == [(2, 28), (0, 10)]
    for profile in found:
        group = groups[profile.community]
        inner, cut = KARATE.subgraph(group), nx.cut_size(KARATE, group, weight="weight")
        assert profile.inside == pytest.approx(inner.size("weight") / (inner.size("weight") + cut))
        assert profile.conductance == pytest.approx(nx.conductance(KARATE, group, weight="weight"))
        central = sorted(group, key=lambda node: -inner.degree(node, "weight"))[:5]
        assert profile.central_nodes == [str(node) for node in central]


def test_a_community_without_edges_has_no_edge_scores():
    graph = read_graph(nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2)))
    linked, loose = profiles(graph, Membership.from_labels(graph.ids, np.array([0, 0, 0, 1, 1])))
    assert (linked.inside, linked.conductance, linked.central_nodes) == (1, 0, ["1", "0", "2"])
    assert (loose.inside, loose.conductance, loose.central_nodes) == (None, None, [])


def test_block_matrix_is_the_mean_weight_of_a_pair():
    graph = read_graph(nx.DiGraph([(0, 1), (0, 2, {"weight": 6}), (2, 3), (3, 2)]))
    assert block_matrix(graph, one_hot(np.array([0, 0, 1, 1]))).tolist() == [[0.5, 1.5], [0, 1]]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_traits_are_the_planted_columns(form):
    labels = np.repeat([0, 1, 2], 40)
    matrix = np.zeros((120, 300))
    matrix[:, 0] = np.tile([1.0, -1.0], 60)
    matrix[:, 1] = 7
    matrix[:, 2] = 50 + matrix[:, 0] - 20 * (labels == 1)
    matrix[:, 299] = labels == 2
    traits = find_traits(Features(form(matrix), {}), one_hot(labels))
    assert traits[0] == [Trait("feature 299", 0, 0.5, True), Trait("feature 2", 50, 40, False)]
    assert traits[1][0] == Trait("feature 2", 30, 50, False)
    assert traits[2][0] == Trait("feature 299", 1, 0, True)


def test_border_nodes():
    confidence = np.ones(34)
    confidence[[4, 9]] = 0.7, 0.6
    membership = Membership.from_labels(GRAPH.ids, CLUBS, confidence)
    bridging, uncertain = border_nodes(read_graph(KARATE, unweighted=True), membership, 3)
    assert [node.id for node in uncertain] == ["9", "4"]
    assert (bridging[0].id, bridging[0].neighbours) == ("2", 10)
    assert bridging[0].links == [(0, 0.6), (1, 0.4)]


@pytest.mark.parametrize(
    ("earlier", "later", "order"),
    [
        ("0011", "1100", [1, 0]),
        ("000000", "000011", [0, 1]),
        ("0001144", "0000011", [0, -1, -1, -1, 1]),
        ("0000000001111", "0000011110000", [1, 0]),
        ("000001111--------", "00000000011111111", [0, -1, 1]),
        ("--", "01", [0, 1]),
    ],
)
def test_successors(earlier, later, order):
    pair = (np.array([-1 if c == "-" else int(c) for c in text]) for text in (earlier, later))
    assert successors(*map(one_hot, pair)).tolist() == order


def test_a_shared_columns_belief_goes_to_the_nearest_community():
    graph = read_graph(nx.path_graph(5))
    labels, columns = np.array([0, 1, 2, 3, -1]), np.array([0, 1, 0, 1])
    beliefs = np.array([[0.9, 0.1], [0.25, 0.75], [1, 0], [0.4, 0.6], [0.5, 0.5]])
    members = one_hot(labels, values=beliefs.max(axis=1))
    assignment = Assignment(graph.ids, members, beliefs, columns)
    expected = np.array(
        [[0.9, 0.1, 0, 0], [0.25, 0.75, 0, 0], [0, 0, 1, 0], [0, 0, 0.4, 0.6], [0, 0, 0, 0]]
    )
    assert assignment.softened(graph).matrix.toarray() == pytest.approx(expected)
    gapped = assignment.reordered(np.array([3, -1, 0, 1, 2]))
    assert gapped.labels.tolist() == [2, 3, 4, 0, -1]
    assert gapped.softened(graph).matrix.toarray()[3] == pytest.approx([0.6, 0, 0, 0, 0.4])
