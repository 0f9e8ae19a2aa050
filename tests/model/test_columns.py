import networkx as nx
import numpy as np

from sbmcd.core.membership import one_hot
from sbmcd.model.columns import WIDTH, fold, spread, unfold
from tests.graphs import adjacency_of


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
