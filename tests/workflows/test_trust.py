"""Stability and confidence say how far an answer can be trusted."""

import networkx as nx
import numpy as np
import pytest

from sbmcd import CommunityDetector, generate
from sbmcd.report.wording import verdict


def summary_of(graph, features=None):
    return CommunityDetector(threads=1, epochs=0).fit(graph, features).summary_


def test_the_borders_on_a_grid_are_called_arbitrary():
    facts = summary_of(nx.grid_2d_graph(60, 60))
    assert facts["stability"] <= 0.7 and "borders are arbitrary" in verdict(facts)[0]


def test_each_community_has_a_stability_of_its_own():
    graph = nx.disjoint_union(nx.grid_2d_graph(25, 25), nx.barbell_graph(25, 0))
    graph.add_edge(0, 630)
    found = CommunityDetector(threads=1, epochs=0).fit(graph)
    stability = {each["community"]: each["stability"] for each in found.summary_["communities"]}
    of_nodes = np.array([stability[label] for label in found.labels_])
    assert of_nodes[625:].min() > 0.9 and of_nodes[:625].mean() < 0.8


def test_planted_communities_are_stable():
    facts = summary_of(generate(k=6, nodes=600).adjacency)
    assert facts["stability"] > 0.95 and facts["stable"]


@pytest.mark.parametrize(("k", "degree", "mixing"), [(3, 8, 0.45), (8, 12, 0.55)])
def test_confidence_is_a_probability(k, degree, mixing):
    planted = generate(k=k, nodes=3000, avg_degree=degree, mixing=mixing)
    found = CommunityDetector(threads=1).fit(planted.adjacency)
    labels, confidence = found.labels_, found.confidence_
    meaning = [np.bincount(planted.labels[labels == each]).argmax() for each in range(k)]
    placed = (labels >= 0) & (labels < k)
    right = np.array(meaning)[labels[placed]] == planted.labels[placed]
    gaps = np.bincount((10 * confidence[placed]).astype(int), right - confidence[placed])
    assert 0.6 < right.mean() < 0.97 and np.abs(gaps).sum() / len(right) <= 0.05
