import numpy as np
import pytest
from scipy import sparse

from sbmcd.core.membership import one_hot
from sbmcd.links import products, rates
from sbmcd.links.products import InnerProducts
from sbmcd.links.rates import BlockRates

NODES = 300
either_way = pytest.mark.parametrize("directed", [False, True])


def planted(directed):
    rng = np.random.default_rng(0)
    labels, activity = rng.integers(6, size=NODES), rng.pareto(3, NODES) + 0.3
    chances = np.outer(activity, activity) * np.where(labels[:, None] == labels, 0.3, 0.01)
    arcs = (rng.random(chances.shape) < chances) & ~np.eye(NODES, dtype=bool)
    arcs = arcs if directed else np.triu(arcs) | np.triu(arcs).T
    return sparse.csr_array(arcs.astype(float)), labels


def check_best(scorer, scores, adjacency, directed, count):
    """The candidates are distinct non-edges that hold the best of all."""
    open_pairs = (adjacency.toarray() == 0) & ~np.eye(NODES, dtype=bool)
    open_pairs = open_pairs if directed else np.triu(open_pairs)
    sources, targets = scorer.candidates(count)
    assert open_pairs[sources, targets].all()
    assert len(set(zip(sources, targets, strict=True))) == len(sources)
    found = np.sort(scorer.scores(sources, targets))[-count:]
    np.testing.assert_allclose(found, np.sort(scores[open_pairs])[-count:])


@either_way
@pytest.mark.parametrize("blur", [0, 0.3])
def test_block_rates_match_the_dense_formula(monkeypatch, directed, blur):
    monkeypatch.setattr(rates, "_SPARE_CANDIDATES", 500)
    monkeypatch.setattr(rates, "_CHUNK", 100_000)
    adjacency, labels = planted(directed)
    shares = np.random.default_rng(1).uniform(0, blur, (NODES, 1))
    members = (1 - shares) * np.eye(6)[labels] + shares * np.eye(6)[labels - 1]
    members[0] = 0  # a node that nothing places
    out, into = adjacency.sum(axis=1) + 1, adjacency.sum(axis=0) + 1
    blocks = members.T @ adjacency @ members / np.outer(out @ members, into @ members)
    expected = np.outer(out, into) * (members @ blocks @ members.T + 1 / out.sum() ** 2)

    scorer = BlockRates(7 * adjacency, directed, sparse.csr_array(members))
    found = scorer.scores(*np.indices(expected.shape).reshape(2, -1))
    np.testing.assert_allclose(found, expected.ravel())
    check_best(scorer, expected, adjacency, directed, 50)


@either_way
@pytest.mark.parametrize("count", [1, 200, 10**6])
def test_inner_products_find_the_best_non_edges(monkeypatch, directed, count):
    monkeypatch.setattr(products, "_ROWS", 16)
    adjacency, _ = planted(directed)
    vectors = np.random.default_rng(1).normal(size=(NODES, 4))
    scorer = InnerProducts(adjacency, directed, vectors)
    check_best(scorer, vectors @ vectors.T, adjacency, directed, count)


def test_a_complete_graph_misses_nothing():
    complete = sparse.csr_array(1 - np.eye(5))
    assert not len(BlockRates(complete, False, one_hot(np.zeros(5, int))).candidates(3)[0])
    assert not len(InnerProducts(complete, False, np.ones((5, 2))).candidates(3)[0])
