"""Covers: further memberships, and cores inside communities."""

import networkx as nx
import numpy as np
import pytest
import torch

from sbmcd import CommunityDetector, generate, score
from sbmcd.core.membership import one_hot
from sbmcd.model.affiliation import Joins
from sbmcd.neural.affiliation import Likelihood


def fitted(graph, features=None, **given):
    return CommunityDetector(overlap=True, threads=1, **given).fit(graph, features)


def likeness(wanted, found):
    return max(len(wanted & each) / len(wanted | each) for each in found)


@pytest.mark.parametrize("given", [{}, {"epochs": 0}])
def test_planted_overlap_is_recovered(given):
    planted = generate(k=8, nodes=1000, overlap=0.2)
    found = fitted(planted.adjacency, **given)
    assert score(found.communities_, planted.communities)["onmi"] >= 0.9
    assert found.model_.labelling.affiliation.second.any() == (not given)
    assert found.predict_communities(planted.adjacency) == found.communities_


@pytest.mark.parametrize("options", [{"k": 2}, {"k": 6}, {"k": 30, "avg_degree": 6, "mixing": 0.2}])
def test_without_overlap_nodes_keep_one_community(options):
    found = fitted(generate(nodes=600, **options).adjacency)
    assert found.summary_["overlapping_nodes"] < 12


def test_the_loss_is_the_poisson_likelihood_of_added_rates():
    planted, rng = generate(k=3, nodes=60, avg_degree=10, overlap=0.3), np.random.default_rng(0)
    links, labels = planted.adjacency, planted.labels
    joins, degrees = Joins.of(links, labels, 3, np.empty((60, 0))), links.sum(axis=1)

    def dense(further):
        members = one_hot(labels).toarray()
        members[joins.nodes, joins.communities] = further
        members *= joins.activity[:, None]
        rates = joins.outer_rate * np.outer(degrees, degrees) + members * joins.density @ members.T
        return np.triu(links.toarray() * np.log(rates) - rates, 1).sum()

    one, other = rng.random((2, len(joins.nodes)), np.float32)
    likelihood = Likelihood(joins, labels)
    gain = likelihood(torch.tensor(one)) - likelihood(torch.tensor(other))
    assert len(one) > 10 and float(gain) == pytest.approx(dense(one) - dense(other), abs=0.01)


def circles():
    """Three loose groups of 80. The first 12 nodes of the first also form a clique."""
    graph = nx.planted_partition_graph(3, 80, 0.12, 0.005, seed=0)
    graph.add_edges_from(nx.complete_graph(12).edges)
    return graph


def test_a_circle_within_a_circle(tmp_path):
    found = fitted(graph := circles())
    for circle in (range(12), range(80), range(80, 160), range(160, 240)):
        assert likeness(set(circle), found.communities_) > 0.75
    assert found.predict_proba(graph).sum(axis=1) == pytest.approx(1)
    assert fitted(graph, max_k=3).n_communities_ == 3

    found.save(tmp_path / "model")
    graph.add_edges_from([*((240, n) for n in range(11)), *((241, n) for n in range(40, 51))])
    inner = min(CommunityDetector.load(tmp_path / "model").predict_communities(graph), key=len)
    assert 240 in inner and 241 not in inner


def test_small_complexes_in_a_sparse_graph_need_no_flag():
    graph = nx.gnm_random_graph(1200, 900, seed=0)
    complexes = [set(range(first, first + 5)) for first in range(0, 400, 5)]
    for members in complexes:
        graph.add_edges_from(nx.complete_graph(members).edges)
    found = fitted(graph).communities_
    assert np.mean([likeness(each, found) >= 0.5 for each in complexes]) > 0.6
