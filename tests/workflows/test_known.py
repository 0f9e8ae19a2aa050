"""Some nodes' groups are given."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sbmcd import CommunityDetector, generate

NAMES = np.array(["red", "green", "blue", "=1+1"])
CLIQUES = nx.ring_of_cliques(4, 8)


def fitted(graph, known, features=None, **given):
    return CommunityDetector(threads=1, **{"epochs": 10} | given).fit(graph, features, known=known)


def groups_of(detector, labels=None):
    return np.array(detector.groups_)[detector.labels_ if labels is None else labels]


def a_few(labels, count=3):
    nodes = [node for each in set(labels) for node in np.flatnonzero(labels == each)[:count]]
    return {int(node): NAMES[labels[node]] for node in nodes}


@pytest.mark.parametrize("kind", ["edges", "both", "features"])
def test_the_others_follow_and_a_saved_model_names_new_nodes(kind, tmp_path):
    planted = generate(k=4, nodes=400, feature_dim=16)
    graph = None if kind == "features" else planted.adjacency
    features = None if kind == "edges" else planted.features
    earlier = (each if each is None else each[:350] for each in (graph, features))
    old_graph, old_features = earlier
    old_graph = None if graph is None else old_graph[:, :350]
    fitted(old_graph, pd.Series(a_few(planted.labels)), old_features, k=4).save(tmp_path / "model")
    loaded = CommunityDetector.load(tmp_path / "model")
    named = groups_of(loaded, loaded.predict(graph, features))
    assert (named == NAMES[planted.labels]).mean() > 0.95


def test_the_labels_decide_between_two_structures():
    rows, columns = np.divmod(np.arange(400) // 100, 2)
    rates = 0.005 + 0.08 * (rows[:, None] == rows) + 0.08 * (columns[:, None] == columns)
    graph = np.triu(np.random.default_rng(0).random((400, 400)) < rates, 1) * 1.0
    for truth in rows, columns:
        known = {node: NAMES[truth[node]] for node in range(0, 400, 25)}
        assert (groups_of(fitted(graph + graph.T, known, k=2)) == NAMES[truth]).mean() > 0.95


def test_ids_that_a_data_frame_made_floats_are_found():
    assert groups_of(fitted(CLIQUES, pd.Series({9.0: "red"}), epochs=0))[12] == "red"


def test_one_known_node_finds_its_fellows_and_the_rest_stay_nameless():
    found = fitted(CLIQUES, {9: "red"})
    assert found.n_communities_ == 4
    assert groups_of(found).tolist() == [None] * 8 + ["red"] * 8 + [None] * 16


@pytest.mark.parametrize("given", [{"k": 3}, {"max_k": 3}, {"k": 3, "min_size": 6}])
def test_k_leaves_room_for_new_communities(given):
    found = fitted(CLIQUES, {2: "red", 10: "blue"}, **given)
    assert sorted(map(str, found.groups_)) == ["None", "blue", "red"]


def test_a_contradicted_node_keeps_its_group_and_is_reported():
    known = {2: "red", 3: "red", 10: "blue", 11: "blue", 12: "blue", 13: "red"}
    found = fitted(nx.barbell_graph(8, 0), known, k=2)
    assert groups_of(found).tolist() == ["red"] * 8 + ["blue"] * 5 + ["red"] + ["blue"] * 2
    expected = [{"node": "13", "label": "red", "suggested": "blue"}]
    assert found.summary_["known"] == {"nodes": 6, "groups": 2, "contradicted": expected}


def test_many_groups_and_known_nodes_without_an_edge():
    graph = nx.ring_of_cliques(40, 5)
    graph.add_node(200)
    found = fitted(graph, {node: f"g{node // 5}" for node in [*range(2, 200, 5), 200]})
    assert groups_of(found).tolist() == [f"g{node // 5}" for node in range(201)]


def test_with_overlap_a_node_keeps_both_its_groups(tmp_path):
    (path := tmp_path / "known.csv").write_text("node,label\n2,red\n3,red\n10,blue\n3,blue\n")
    frame = fitted(CLIQUES, path, overlap=True).to_frame()
    assert set(frame[frame.node == 3].label) == {"red", "blue"}
    assert set(frame[frame.label == "red"].node) == set(range(8))


def test_parts_of_a_group_carry_its_name():
    found = fitted(CLIQUES, {2: "red", 10: "blue"}, max_size=4)
    assert groups_of(found).tolist() == ["red"] * 8 + ["blue"] * 8 + [None] * 16


@pytest.fixture
def run(sbmcd, tmp_path):
    def with_known(text, *flags):
        edges, known = tmp_path / "edges.csv", tmp_path / "known.csv"
        edges.write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in CLIQUES.edges))
        known.write_text(text)
        return sbmcd("fit", edges, "--known", known, "--epochs", 0, *flags)

    return with_known


@pytest.mark.parametrize("header", ["", "node,label\n", "person,team\n"])
@pytest.mark.parametrize("rows", ["n2,red\n", "n2,red\nn10,blue\nn11,blue\nn12,blue\nn13,blue\n"])
def test_no_row_is_lost_as_a_header(run, header, rows):
    found = pd.read_csv(io.StringIO(run(header + rows).out), sep="\t", index_col=0)
    assert [*found] == ["community", "confidence", "label"]
    assert found.label["n5"] == "red" and pd.isna(found.label["n20"])


def test_unknown_ids_are_counted(run, tmp_path):
    said = run("node,label\nn2,red\nx,red\ny,blue\nn9,\n", "--summary", tmp_path / "s.json").err
    assert "ids that the graph lacks, such as 'x': 2" in said
    assert json.loads((tmp_path / "s.json").read_text())["known"]["groups"] == 1


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        ("x,red\n", [], "none of its ids"),
        ("n1,\n", [], "no node of this graph has a label"),
        ("n1,red\nn1,blue\n", [], "'n1' has two labels"),
        ("n1,red\nn9,Red\n", [], "may be one group"),
        ("n1,1\nn9,-1\n", [], "-1 means no label"),
        ("n1,red\nn9,blue\n", ["--k", 1], "has 2 groups"),
        ("n1,red\n", ["--preset", "paper"], "shapes the start"),
    ],
)
def test_what_cannot_be_meant_is_refused(run, rows, flags, cause):
    refused = run("node,label\n" + rows, *flags)
    assert refused.status == 2 and cause in " ".join(refused.err.split())
