"""What people hold in Python is read as they mean it, or refused."""

import pickle
import sys
from types import SimpleNamespace

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import ToSparseTensor

from sbmcd import CommunityDetector, InputError, read_communities, read_graph, score
from sbmcd.config.reading import ReadOptions
from sbmcd.workflows.objects import load_objects

PATH = [[0, 2, 0], [2, 0, 3], [0, 3, 0]]
CYCLE = [[0, 2, 0], [0, 0, 3], [4, 0, 0]]
CLIQUES = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))


def dense(graph, **reading):
    return read_graph(graph, **reading).adjacency.toarray().tolist()


def detector():
    return CommunityDetector(epochs=3, threads=1)


@pytest.mark.parametrize("form", [tuple, set, frozenset, np.array, torch.tensor, iter, pd.Index])
def test_communities_in_any_collection(form):
    found, truth = [[0, 1, 2], [3, 4, 5]], [[0, 3, 4], [1, 2, 5]]
    scores = score(map(form, found), [form(group) for group in truth])
    assert scores == score(found, truth) and scores["nmi"] == pytest.approx(0.0817, abs=1e-4)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ({0: [0, 1], 1: [2, 3]}, "holds collections"),
        ([(0, "a"), (1, "a"), (2, "b"), (3, "b")], "nodes with their labels"),
        ([[0.9, 0.1], [0.9, 0.1], [0.2, 0.8], [0.2, 0.8]], "row of memberships"),
        ([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], "row of memberships"),
        ([0, 0, (2, 3), 1], "mixes"),
    ],
)
def test_what_only_looks_like_communities_is_refused(found, message):
    with pytest.raises(InputError, match=message):
        score(found, [0, 0, 1, 1])


@pytest.mark.parametrize("form", [np.array, torch.tensor, pl.Series, pa.array, iter, tuple])
def test_labels_in_any_vector(form):
    assert score(form([5, 5, 7, 7]), [{0, 1}, {2, 3}])["nmi"] == pytest.approx(1)


def cycle(nodes=4, **attributes):
    return Data(edge_index=torch.tensor([[1, 0, 2], [2, 1, 0]]), num_nodes=nodes, **attributes)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("name", ["edge_weight", "weight", "edge_attr"])
@pytest.mark.parametrize("layout", [None, torch.sparse_csr, torch.sparse_coo])
def test_geometric_data_keeps_its_arcs_and_weights(name, layout):
    data = cycle(**{name: torch.tensor([3.0, 2, 4])})
    data, expected = ToSparseTensor(layout=layout)(data) if layout else data, np.pad(CYCLE, (0, 1))
    assert dense(data, weight=name if name == "edge_attr" else None) == expected.tolist()
    assert dense(data, unweighted=True) == np.sign(expected).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dense(cycle(), weight="nonsense"), "no array 'nonsense'"),
        (lambda: dense(cycle(edge_attr=torch.ones(3, 2)), weight="edge_attr"), r"shape \(3, 2\)"),
        (lambda: dense(Data(edges=torch.ones(2, 3), num_nodes=3)), "no edge_index"),
        (lambda: dense(ToSparseTensor()(cycle(3, weight=torch.ones(3)))), "of the nodes or"),
        (lambda: dense(HeteroData()), "to_homogeneous"),
        (lambda: dense(np.array(PATH), weight="nonsense"), "no attribute 'nonsense'"),
        (lambda: dense([("a", None)]), "ends at None"),
        (lambda: dense([("a", "likes", "b")]), "weighs 'b'"),
        (lambda: dense({0: [1, 2], 1: [0, 2], 2: [0, 1]}), "not neighbours"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "dok", "lil", "dia", "bsr"])
def test_any_sparse_format(kind, family):
    matrix = getattr(sparse, f"{kind}_{family}")(np.array(PATH))
    graph = read_graph(matrix, matrix)
    assert graph.adjacency.toarray().tolist() == graph.features.matrix.toarray().tolist() == PATH


def test_a_callers_matrix_is_not_rearranged():
    matrix = sparse.csr_array(([1.0, 1, 2, 2], [1, 1, 0, 0], [0, 2, 4]), (2, 2))
    before = pickle.dumps(matrix)
    assert read_graph(matrix, matrix).adjacency.toarray().tolist() == [[0, 2], [4, 0]]
    assert pickle.dumps(matrix) == before


@pytest.mark.parametrize(
    "edges",
    [
        [(0, 1, 2), (1, 2, 3)],
        {("a", "b", 2), ("b", "c", 3)},
        [["a", "b", 2], ["b", "c", 3]],
        zip("ab", "bc", (2, 3), strict=True),
        nx.from_numpy_array(np.array(PATH)).edges(data=True),
        [{"from": "a", "to": "b", "weight": 2}, {"from": "b", "to": "c", "weight": 3}],
        PATH,
        torch.tensor(PATH).to_sparse(),
    ],
)
def test_lists_of_edges(edges):
    assert dense(edges) == PATH


def test_tuples_are_edges_even_if_they_make_a_square():
    assert dense([(0, 1), (1, 2)]) == dense(nx.path_graph(3).edges) == np.sign(PATH).tolist()
    assert dense([(0, 1, 2), (1, 2, 3), (2, 0, 4)], directed=True) == CYCLE
    assert load_objects([(2, "a"), ("a", (0, 1))], None, ReadOptions()).nodes == [2, (0, 1), "a"]


class Attributes(dict):
    attributes = dict.keys


class IGraph(SimpleNamespace):
    """What is used of `igraph.Graph`, whose licence keeps it out of the dependencies."""

    def get_edgelist(self):
        return [(0, 1), (1, 2)]

    def vcount(self):
        return 3

    def is_directed(self):
        return False


def test_igraph():
    graph = IGraph(vs=Attributes(name=list("cba"), age=[7, 8, 5]), es=Attributes(weight=[3, 2]))
    given = load_objects(graph, ["age"], ReadOptions())
    assert given.nodes == list("cba") and given.graph.adjacency.toarray().tolist() == PATH
    assert given.graph.features.matrix[given.rows].ravel().tolist() == [7, 8, 5]
    assert load_objects(IGraph(vs=Attributes(), es=Attributes()), None, ReadOptions()).nodes == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["c", "b", "a"])])
def test_polars(kind, tmp_path):
    edges = pl.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "weight": [2, 3]})
    edges = edges.cast({"from": kind, "to": kind})
    edges.write_parquet(tmp_path / "e.parquet")
    assert dense(edges) == dense(tmp_path / "e.parquet") == PATH
    nodes = pl.DataFrame({"id": ["a", "b", "c"], "team": ["a", None, "a"]}).cast(kind)
    assert read_graph(edges, nodes).features.matrix.ravel().tolist() == [1, 0, 1]


@pytest.fixture
def cells():
    about = pd.DataFrame({"kind": pd.Categorical(["t", "t", "b"])}, pd.Index(list("bca"), object))
    data = anndata.AnnData(np.array([[1.0], [2], [5]]), about)
    data.obsp["distances"] = sparse.csr_matrix(1 - np.eye(3))
    data.obsp["connectivities"] = sparse.csr_matrix([[0.0, 3, 2], [3, 0, 0], [2, 0, 0]])
    return data


def test_anndata(cells):
    given = load_objects(cells, None, ReadOptions())
    assert given.nodes == list("bca") and given.graph.features is None and dense(cells) == PATH
    for features in (cells, cells.X, cells.obs.assign(kind=cells.X)):
        assert read_graph(cells, features).features.matrix.ravel().tolist() == [5, 1, 2]
    del cells.obsp["connectivities"]
    cells.obsm["X_pca"] = -cells.X
    given = load_objects(cells, None, ReadOptions())
    assert given.nodes == list("bca") and not given.graph.edges
    assert given.graph.features.matrix[given.rows].ravel().tolist() == [-1, -2, -5]


def test_h5ad(cells, tmp_path, monkeypatch):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    graph = read_graph(path, path)
    assert graph.adjacency.toarray().tolist() == PATH
    assert graph.features.matrix.ravel().tolist() == [5, 1, 2]
    assert read_communities(path, "kind") == [{"a"}, {"b", "c"}]
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r"sbmcd\[h5ad\]"):
        read_graph(path)


def test_a_list_of_feature_tables():
    first, second = (pd.DataFrame({"id": [2, 1, 0], name: [5, 7, 6]}) for name in "xy")
    assert read_graph(np.array(PATH), [first, second]).features.names == ("x", "y")


def test_match_takes_a_mapping_or_a_detector(tmp_path):
    numbers = [7] * 8 + [3] * 8
    first = detector().fit(CLIQUES, match=dict(enumerate(numbers)))
    first.save(tmp_path / "model")
    for match in (first, CommunityDetector.load(tmp_path / "model"), np.array(numbers)):
        assert detector().fit(CLIQUES, match=match).labels_.tolist() == numbers
    with pytest.raises(InputError, match="'red' is not a community's number"):
        detector().fit(CLIQUES, match={0: "red"})


def test_scikit_learn_knows_a_fitted_detector():
    with pytest.raises(NotFittedError):
        check_is_fitted(detector())
    points = np.random.default_rng(0).normal(np.repeat([[0, 0], [50, 50]], 8, axis=0))
    pipeline = make_pipeline(KNeighborsTransformer(mode="connectivity", n_neighbors=8), detector())
    labels = pipeline.fit_predict(points)
    check_is_fitted(pipeline)
    assert score(labels, [0] * 8 + [1] * 8)["nmi"] == pytest.approx(1)
    assert pipeline.predict(points).tolist() == labels.tolist()
