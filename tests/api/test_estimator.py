import io
import json
import os
import pickle
import random
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.base import clone

from sbmcd import CommunityDetector, InputError, generate, read_communities, read_graph, score
from sbmcd.config.fit import Machine, Settings

SAMPLE = Path(__file__).parents[2] / "sample_graphs" / "attributed"
EDGES, FEATURES, LABELS = (SAMPLE / f"{name}.tsv" for name in ("edges", "features", "labels"))


def detector(**parameters):
    return CommunityDetector(epochs=3, threads=1, **parameters)


def table(path):
    return pd.read_csv(path, sep="\t")


def cliques(*names):
    return nx.compose_all(nx.complete_graph([f"{name}{i}" for i in range(8)]) for name in names)


@pytest.fixture(scope="module")
def fitted():
    return detector().fit(EDGES, FEATURES)


def test_parameters_are_the_options_of_fit():
    """A new option needs one line in CommunityDetector: `name: type | None = None`."""
    options = {item.name: item.type | None for item in (*fields(Settings), *fields(Machine))}
    assert {item.name: item.type for item in fields(CommunityDetector)} == options


def test_gives_the_command_lines_answer(sbmcd, fitted, tmp_path):
    soft, summary = tmp_path / "soft.tsv", tmp_path / "summary.json"
    flags = "--epochs", 3, "--threads", 1, "--memberships", soft, "--summary", summary
    printed = table(io.StringIO(sbmcd("fit", EDGES, "--features", FEATURES, *flags).out))
    assert fitted.nodes_ == printed.node.astype(str).tolist()
    assert fitted.labels_.tolist() == printed.community.tolist()
    assert fitted.confidence_ == pytest.approx(printed.confidence, abs=1e-4)
    assert fitted.summary_["communities"] == json.loads(summary.read_text())["communities"]
    written = table(soft).pivot(index="node", columns="community").fillna(0).to_numpy()
    assert fitted.predict_proba(EDGES, FEATURES) == pytest.approx(written, abs=1e-4)


def test_every_kind_of_input_is_the_same_graph():
    from torch_geometric.data import Data

    edges, features = table(EDGES), table(FEATURES).set_index("node")
    expected = read_graph(EDGES, FEATURES)
    network = nx.empty_graph(300)
    network.add_edges_from(edges.to_numpy().tolist())
    for name in features:
        nx.set_node_attributes(network, features[name].to_dict(), name)
    adjacency, values = nx.to_scipy_sparse_array(network), features.to_numpy(copy=True)
    arcs = torch.tensor(np.array(adjacency.nonzero()))
    for graph, described in [
        (edges, features.sample(frac=1, random_state=0)),
        (edges.to_dict("list"), features.reset_index()),
        (adjacency, values),
        (sparse.coo_matrix(adjacency), features.reset_index(drop=True)),
        (adjacency.toarray(), FEATURES),
        (network, list(features)),
        (network, values),
        (Data(torch.tensor(values), arcs), None),
    ]:
        found = read_graph(graph, described)
        assert found.ids == expected.ids and not found.directed and not found.weighted
        assert (found.adjacency != expected.adjacency).nnz == 0
        assert np.array_equal(found.features.matrix, expected.features.matrix)


def test_labels_follow_the_callers_order(fitted):
    features = table(FEATURES).sample(frac=1, random_state=0)
    shuffled = detector().fit(table(EDGES), features)
    assert shuffled.nodes_ == features.node.tolist()
    assert np.array_equal(shuffled.labels_, fitted.labels_[features.node])


def test_networkx_nodes_come_back_as_they_were():
    network = nx.relabel_nodes(cliques("z", "a"), lambda name: (name[0], int(name[1])))
    network.add_node("alone")
    found = detector().fit(network)
    assert found.nodes_ == list(network) and found.n_communities_ == 2
    assert found.labels_[-1] == -1 and len(set(found.labels_[:8])) == 1
    assert sorted(map(sorted, found.communities_)) == [[(c, i) for i in range(8)] for c in "az"]
    assert found.predict_communities(network) == found.communities_
    assert found.block_matrix_.tolist() == [[1, 0], [0, 1]]
    assert found.predict_proba(network).sum(axis=1) == pytest.approx([1] * 16 + [0])
    stored = found.predict_proba(network, sparse_output=True)
    assert stored.toarray().tolist() == found.predict_proba(network).tolist()


def test_a_matrix_follows_a_networkx_graphs_order():
    graph = read_graph(nx.path_graph("cab"), np.array([[1.0], [2.0], [3.0]]))
    assert graph.ids.to_pylist() == ["a", "b", "c"]
    assert graph.features.matrix.ravel().tolist() == [2, 3, 1]


def test_networkx_weights_and_direction():
    network = nx.MultiDiGraph([("a", "b", {"bytes": 2}), ("a", "b", {"bytes": 3}), ("b", "c")])
    graph = read_graph(network, weight="bytes")
    assert graph.adjacency.toarray().tolist() == [[0, 5, 0], [0, 0, 1], [0, 0, 0]]
    assert read_graph(network, directed=False).adjacency.sum() == 4


def test_leaves_no_trace(capfd):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return pickle.dumps([random.getstate(), legacy, torch.get_rng_state().numpy()])

    arcs = cliques("a", "b")
    adjacency = sparse.csr_matrix(nx.to_numpy_array(arcs) + np.eye(16))
    inputs = adjacency, np.repeat([[0.0, 1.0], [1.0, 0.0]], 8, axis=0)
    before = states(), pickle.dumps(inputs)
    found = detector().fit(*inputs)
    found.predict(*inputs)
    assert (states(), pickle.dumps(inputs)) == before
    assert capfd.readouterr() == ("", "")
    assert "Self-loops dropped, their nodes kept: 16." in found.notes_


def test_the_notes_are_the_command_lines(sbmcd, fitted):
    said = sbmcd("fit", EDGES, "--features", FEATURES, "--dry-run").err.splitlines()
    assert said[-1] == "Read 300 nodes and 1,200 edges (undirected); nodes without an edge: 3."
    assert fitted.notes_[: len(said)] == said


def test_clone_pickle_save_and_load(sbmcd, fitted, tmp_path):
    copy = clone(fitted).set_params(k=np.int64(3), dropout=0)
    assert not hasattr(copy, "labels_")
    assert repr(fitted) == "CommunityDetector(epochs=3, threads=1)"
    assert len(set(copy.fit_predict(EDGES, FEATURES))) == copy.n_communities_ == 3
    assert np.array_equal(pickle.loads(pickle.dumps(copy)).labels_, copy.labels_)

    copy.save(tmp_path / "model")
    loaded = CommunityDetector.load(tmp_path / "model")
    assert loaded.k == loaded.n_communities_ == 3
    assert np.array_equal(loaded.predict(EDGES, FEATURES), copy.labels_)
    printed = sbmcd("predict", tmp_path / "model", EDGES, "--features", FEATURES).out
    assert table(io.StringIO(printed)).community.tolist() == copy.labels_.tolist()


def test_saves_a_report_and_a_plot(fitted, tmp_path):
    fitted.save_report(tmp_path / "report.html")
    fitted.save_plot(tmp_path / "plot.pdf")
    call = "sbmcd.CommunityDetector(epochs=3, threads=1).fit(graph, features)"
    assert call in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: detector(k=2.5).fit(EDGES), "k must be of type int"),
        (lambda: detector(k=0).fit(EDGES), "at least 1"),
        (lambda: detector().set_params(kk=2), "no parameter 'kk'"),
        (lambda: detector().fit(EDGES, weights="w"), "no option 'weights'"),
        (lambda: detector().predict(EDGES), "Call fit or load first"),
        (lambda: read_graph(), "nothing to read"),
        (lambda: read_graph(object()), "this object is not a matrix"),
        (lambda: read_graph(np.full((3, 3), np.inf)), "not a finite number"),
        (lambda: read_graph(np.ones((3, 3)), np.arange(3)), "not a vector"),
        (lambda: read_graph(nx.Graph([(1, "1")])), "both written '1'"),
        (lambda: read_graph(nx.Graph([(0, 1, {"weight": "x"})])), "weighs 'x'"),
        (lambda: read_graph(nx.path_graph(3), np.ones((4, 2))), "4 rows, for 3 nodes"),
        (lambda: read_graph(nx.path_graph([2, 0, 1]), np.eye(3)), "could be node i"),
        (lambda: read_graph(nx.path_graph(3), ["age"]), "no node has an attribute 'age'"),
        (lambda: read_graph(pd.DataFrame({"source": ["a"], "target": [None]})), "row 1: target"),
        (lambda: score([0, 1], [0, 1, 1]), "3 labels for 2 nodes"),
        (lambda: score([0, 1]), "Nothing to score against"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call()
    assert isinstance(caught.value, InputError | AttributeError)


def test_score_takes_every_form(sbmcd, fitted, tmp_path):
    labels = dict(zip(fitted.nodes_, fitted.labels_, strict=True))
    pd.Series(labels).to_csv(tmp_path / "found.csv", header=False)
    expected = json.loads(sbmcd("eval", tmp_path / "found.csv", LABELS, "--json").out)
    truths = LABELS, read_communities(LABELS), table(LABELS).set_index("node").community
    for found, truth in zip((labels, fitted.labels_, fitted.communities_), truths, strict=True):
        assert score(found, truth) == pytest.approx(expected)
    network = cliques("z", "a")
    assert score([1] * 8 + [0] * 8, graph=network)["modularity"] == pytest.approx(0.5)


def test_generate_gives_the_command_lines_graph():
    planted = generate(k=4, nodes=300, avg_degree=8, mixing=0.4, feature_dim=8)
    expected = read_graph(EDGES, FEATURES)
    assert (planted.adjacency != expected.adjacency).nnz == 0
    assert planted.features == pytest.approx(expected.features.matrix, abs=1e-5)
    assert planted.labels.tolist() == table(LABELS).community.tolist()
    assert sum(map(len, planted.communities)) == 300


def test_imports_wait_for_their_use():
    code = """
import sys, sbmcd
assert "numpy" not in sys.modules
graph = sbmcd.generate(k=2, nodes=20)
sbmcd.score(graph.labels, graph=graph.adjacency), sbmcd.CommunityDetector()
assert not {"torch", "matplotlib", "sklearn", "networkx", "jinja2"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_fits_from_several_threads_without_openmp():
    code = """
from concurrent.futures import ThreadPoolExecutor
import sbmcd
graph = sbmcd.generate(k=3, nodes=300).adjacency
def labels(_):
    return tuple(sbmcd.CommunityDetector(epochs=50, threads=1).fit_predict(graph))
assert len(set(ThreadPoolExecutor(3).map(labels, range(3)))) == 1
"""
    layer = {"NUMBA_THREADING_LAYER": "workqueue"}
    subprocess.run([sys.executable, "-c", code], env=os.environ | layer, check=True)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (SAMPLE.parents[1] / "docs" / "api.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", manual)), names := {})
    assert names["scores"]["nmi"] > 0.9 and (tmp_path / "report.html").exists()
