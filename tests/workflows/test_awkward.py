"""Nodes that lack their features or their edges, and weights at the ends of the number range."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sbmcd import CommunityDetector, InputError, generate, read_graph, score

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GROUPS = np.repeat([0, 1, 2], 20)
NETWORK = nx.stochastic_block_model([20] * 3, 0.5 * np.eye(3) + 0.02, seed=1)
NOISE = np.random.default_rng(0).normal(size=(60, 2))
TABLE = pd.DataFrame(NOISE + 10 * GROUPS[:, None], columns=["x", "y"]).rename_axis("id")


def detector(**parameters):
    return CommunityDetector(epochs=5, threads=1, **parameters)


def grown():
    """60 and 61 hang on the first group, 62 on the last; 63 and 64 only know each other."""
    return nx.compose(NETWORK, nx.Graph([(60, 0), (60, 1), (61, 60), (62, 59), (63, 64)]))


def test_new_nodes_without_a_row_follow_their_edges():
    labels = detector().fit(NETWORK, TABLE).predict(grown(), TABLE)
    assert len({*labels[:60]}) == 3
    assert labels[60:].tolist() == [labels[0], labels[0], labels[59], -1, -1]


def test_fitted_nodes_without_a_row_follow_their_edges():
    found = detector().fit(grown(), TABLE)
    labels = found.labels_
    assert labels[60:63].tolist() == [labels[0], labels[0], labels[59]]
    assert not {*labels[63:]} & {*labels[:60]}
    assert found.predict(grown(), TABLE).tolist() == labels.tolist()


def test_clear_communities_survive_many_missing_rows():
    planted = generate(k=5, nodes=800, avg_degree=12)
    table = pd.DataFrame(planted.features).add_prefix("x").rename_axis("id")
    kept = np.random.default_rng(0).random(800) < 0.6
    found = detector().fit(nx.from_scipy_sparse_array(planted.adjacency), table[kept])
    assert score(found.labels_, planted.labels)["nmi"] > 0.93


def test_one_row_can_be_predicted():
    found = detector().fit(features=TABLE)
    assert found.predict(features=TABLE.iloc[[59]]).tolist() == [found.labels_[59]]


@pytest.mark.parametrize("structure", ["assortative", "general"])
def test_known_nodes_that_lose_their_edges_keep_their_community(structure):
    found = detector(structure=structure).fit(NETWORK)
    assert found.n_communities_ == 3
    assert found.predict(nx.empty_graph(60)).tolist() == found.labels_.tolist()


@pytest.mark.parametrize("weight", [1e308, 5e-324])
def test_weights_that_cannot_be_summed_are_refused(weight):
    with pytest.raises(InputError, match="Rescale the weights"):
        read_graph(weight * (1 - np.eye(4)))
