"""What a fitted model says of itself, and of other graphs."""

import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from sbmcd import CommunityDetector, generate, score
from sbmcd.report.wording import verdict

KARATE = Path(__file__).parents[2] / "sample_graphs/karate/edges.tsv"


def fitted(*given, **parameters):
    return CommunityDetector(threads=1, epochs=10, **parameters).fit(*given)


def test_no_epochs_need_no_torch(tmp_path):
    program = [sys.executable, "-X", "importtime", "-m", "sbmcd"]
    model = tmp_path / "model"
    for command in (["fit", KARATE, "--epochs", "0", "--save-model"], ["predict"]):
        words = [*program, *command, model, *[KARATE] * (command == ["predict"])]
        done = subprocess.run(words, capture_output=True, text=True, check=True)
        assert "k = 2" in done.stderr and " torch\n" not in done.stderr


def test_the_verdict_names_the_sources_of_the_evidence():
    rng, labels = np.random.default_rng(0), np.arange(60) // 20
    weights = np.triu(rng.normal(0.7 + 0.2 * (labels[:, None] == labels), 0.03), 1)
    features = rng.normal(6 * np.eye(3)[labels])
    assert verdict(fitted(weights + weights.T).summary_)[0].endswith(
        "weights support these communities."
    )
    assert verdict(fitted(None, features).summary_)[0] == "The features support these communities."


def test_exact_cliques_are_not_doubted():
    said = verdict(fitted(nx.caveman_graph(1000, 4)).summary_)
    assert said[0].startswith("The edges support these communities.")


def test_where_nothing_was_found_the_verdict_says_only_that():
    said = verdict(fitted(nx.gnm_random_graph(200, 1500, seed=0)).summary_)
    assert said == ["No community structure was found."]


def test_predictions_do_not_depend_on_the_weights_unit():
    graph = generate(k=4, nodes=300).adjacency.copy()
    arcs = graph.tocoo()
    graph.data = 1.0 + (arcs.row + arcs.col) % 3 + 4 * (abs(arcs.row - arcs.col) % 7 == 0)
    labels = fitted(graph).labels_
    graph.data *= 1 + 3 * (labels[arcs.row] == labels[arcs.col])
    found = fitted(graph)
    assert found.model_.preparation.tempering.power > 0
    assert found.predict_proba(graph / 1000) == pytest.approx(found.predict_proba(graph), abs=1e-4)


def test_the_likeliest_community_is_the_label_where_columns_are_shared():
    graph = generate(k=45, nodes=1500, avg_degree=12, mixing=0.45, feature_dim=0).adjacency
    found = fitted(graph, k=45)
    placed = found.labels_ >= 0
    assert np.array_equal(found.predict_proba(graph).argmax(axis=1)[placed], found.labels_[placed])


@pytest.mark.parametrize("with_edges", [True, False])
def test_other_nodes_under_the_same_row_numbers_are_not_taken_for_the_old(with_edges):
    planted = generate(k=4, nodes=400, feature_dim=16)
    order = np.random.default_rng(0).permutation(400)
    graphs = planted.adjacency, planted.adjacency[order][:, order]
    found = fitted(graphs[0] if with_edges else None, planted.features)
    again = found.predict(graphs[1] if with_edges else None, planted.features[order])
    assert score(again, found.labels_[order])["nmi"] > 0.9
    assert (again == found.labels_[order]).mean() > 0.95
    if not with_edges:
        assert np.array_equal(found.predict(None, planted.features[order[:5]]), again[:5])
