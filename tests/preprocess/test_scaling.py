import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph

from sbmcd.preprocess import neighbours
from sbmcd.preprocess.scaling import Scaling


def scaled(matrix):
    out = Scaling.fit(matrix).apply(matrix)
    return out.toarray() if sparse.issparse(out) else out


def test_many_flags_become_tf_idf():
    words = sparse.random_array((50, 40), density=0.2, rng=0).tocsr().sign()
    assert scaled(words) == pytest.approx(
        TfidfTransformer().fit_transform(words).toarray(), abs=1e-6
    )


def test_measurements_lose_their_units_and_their_storage():
    table = np.random.default_rng(0).normal(size=(51, 3))
    expected = pytest.approx(scaled(table), abs=1e-4)
    assert scaled(table * [1, 1e9, 1e-6] + [0, 4e9, 1]) == expected
    assert scaled(sparse.csr_array(table)) == expected


def test_the_neighbour_graph_is_exact_on_few_points_and_close_on_many(monkeypatch):
    points = np.random.default_rng(0).normal(size=(600, 3))
    exact = kneighbors_graph(points, 10)
    exact = sparse.csr_array(exact.maximum(exact.T))
    assert (neighbours.neighbour_graph(points) != exact).nnz == 0
    monkeypatch.setattr(neighbours, "_CELL", 30)
    assert neighbours.neighbour_graph(points).multiply(exact).nnz > 0.95 * exact.nnz


def test_points_that_coincide_are_not_all_compared(monkeypatch):
    monkeypatch.setattr(neighbours, "_CELL", 30)
    kinds = np.arange(900) % 3
    assert np.bincount(neighbours._cells(np.eye(3)[kinds])).max() <= 30
    sources, targets = neighbours.neighbour_graph(np.eye(3)[kinds]).nonzero()
    assert np.array_equal(kinds[sources], kinds[targets])
