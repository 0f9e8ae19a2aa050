"""A fit that starts from an earlier answer."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sbmcd import CommunityDetector, generate

ROOT = Path(__file__).parents[2]


def fitted(graph, update=None, **given):
    return CommunityDetector(threads=1, epochs=10, **given).fit(graph, update=update)


def events(detector):
    changes = detector.summary_["changes"]
    return {kind: changes[kind] for kind in ("born", "ended", "split", "merged") if changes[kind]}


def test_arbitrary_borders_stay_where_they_were():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30))
    old = fitted(graph)
    graph.add_edges_from(np.random.default_rng(0).integers(900, size=(35, 2)).tolist())
    new = fitted(graph, old, seed=1)
    assert (new.labels_ == old.labels_).mean() >= 0.95 and not events(new)


@pytest.mark.parametrize("members", [range(600, 625), range(0, 600, 24)])
def test_a_new_dense_group_opens_a_community(members):
    graph = nx.from_scipy_sparse_array(generate(k=4, nodes=600, avg_degree=8).adjacency)
    old = fitted(graph)
    graph.add_edges_from(itertools.combinations(members, 2))
    graph.add_edges_from((node, node % 97) for node in members)
    new = fitted(graph, old)
    assert events(new) == {"born": [4]} and new.communities_[4] >= set(members)
    assert len(new.communities_[4]) < 30
    assert fitted(graph, old, k=4).n_communities_ == 4


def test_nodes_follow_their_new_edges():
    graph = nx.ring_of_cliques(3, 10)
    old = fitted(graph)
    graph.remove_edges_from([*graph.edges(5)])
    graph.add_edges_from((5, node) for node in range(12, 20))
    moved = {"change": "moved", "node": "5", "from": old.labels_[5], "to": old.labels_[15]}
    assert fitted(graph, old).changes_ == [moved | {"nodes": 1}]


def write_cliques(path, *cliques):
    pairs = [pair for clique in cliques for pair in itertools.combinations(clique, 2)]
    pairs += [(one[0], other[0]) for one, other in itertools.pairwise(cliques)]
    path.write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    return path


@pytest.mark.parametrize("kind", ["old.xlsx", "old.sbmcd"])
def test_communities_end_split_and_merge(sbmcd, tmp_path, kind):
    before = range(24), range(30, 44), range(50, 62), range(70, 80), range(80, 88)
    after = range(14), range(14, 24), [*range(30, 44), *range(50, 62)], range(70, 80)
    saved = "-o", tmp_path / "old.xlsx", "--save-model", tmp_path / "old.sbmcd", "--epochs", 0
    sbmcd("fit", write_cliques(tmp_path / "1.csv", *before), *saved)
    outputs = "--changes", tmp_path / "changes.csv", "--report", tmp_path / "page.html"
    edges = write_cliques(tmp_path / "2.csv", *after)
    run = sbmcd("fit", edges, "--update", tmp_path / kind, *outputs, "--epochs", 0)
    assert "38 nodes stayed and 22 moved; 0 came and 8 went" in run.err

    changes = pd.read_csv(tmp_path / "changes.csv").fillna(-1)
    assert changes[changes.node < 0].drop(columns="node").to_numpy().tolist() == [
        ["ended", 2, 1, 12],
        ["ended", 4, -1, 0],
        ["split", 0, 0, 14],
        ["split", 0, 5, 10],
        ["merged", 1, 1, 14],
        ["merged", 2, 1, 12],
    ]
    assert set(changes[changes.change == "gone"].node) == set(range(80, 88))
    assert "split into 0, 5" in (tmp_path / "page.html").read_text("utf-8")


def test_a_model_of_format_1_can_be_updated(sbmcd):
    sample, old = ROOT / "sample_graphs/attributed", ROOT / "tests/models/v1-features.sbmcd"
    inputs = sample / "edges.tsv", "--features", sample / "features.tsv"
    assert "No community was born" in sbmcd("fit", *inputs, "--update", old, "--epochs", 0).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--changes new.tsv", "needs an earlier answer"),
        ("--update old.tsv --match old.tsv", "Give it or --match"),
        ("--update old.tsv --k 3", "has 2 communities"),
        ("--update old.tsv --changes new.gexf", "are a table"),
    ],
)
def test_what_cannot_be_meant_is_refused(sbmcd, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    Path("old.tsv").write_text("node\tcommunity\n0\t0\n5\t1\n")
    run = sbmcd("fit", write_cliques(Path("edges.csv"), range(4), range(4, 8)), *flags.split())
    assert run.status == 2 and cause in " ".join(run.err.split())
