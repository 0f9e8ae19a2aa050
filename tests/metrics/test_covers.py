from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import entr
from sklearn.metrics import adjusted_rand_score

from sbmcd.core.membership import one_hot
from sbmcd.core.observer import Observer
from sbmcd.metrics import pairs
from sbmcd.metrics.covers import cover_scores, onmi


def cover(nodes, *communities):
    return sparse.csr_array([[float(v in c) for c in communities] for v in range(nodes)])


def random_covers(seed, nodes, k):
    """Two related covers whose nodes have from none to most of the k memberships."""
    rng = np.random.default_rng(seed)
    a = rng.random((nodes, k)) < rng.random((nodes, 1)) ** 3
    b = a[:, 1:] ^ (rng.random((nodes, k - 1)) < 0.05)
    return a.astype(np.int64), b.astype(np.int64)


def dense_table(a, b):
    upper = np.triu_indices(len(a), 1)
    table = np.zeros((a.sum(axis=1).max() + 1, b.sum(axis=1).max() + 1))
    np.add.at(table, ((a @ a.T)[upper], (b @ b.T)[upper]), 1)
    return table


def dense_onmi(a, b):
    """Equations 1 to 5 of McDaid, Greene and Hurley."""

    def entropy(x):
        return entr(x.mean()) + entr(1 - x.mean())

    def conditional(x, y):
        h00, h01, h10, h11 = (
            entr(np.mean((x == i) & (y == j))) for i, j in product((0, 1), (0, 1))
        )
        return h00 + h01 + h10 + h11 - entropy(y) if h00 + h11 >= h01 + h10 else entropy(x)

    ha, hb = (sum(map(entropy, m.T)) for m in (a, b))
    a_given_b = sum(min(conditional(x, y) for y in b.T) for x in a.T)
    b_given_a = sum(min(conditional(y, x) for x in a.T) for y in b.T)
    return (ha - a_given_b + hb - b_given_a) / 2 / max(ha, hb)


@given(st.integers(0, 1000), st.integers(2, 300), st.integers(2, 20))
def test_pair_table_matches_the_dense_count(seed, nodes, k):
    a, b = random_covers(seed, nodes, k)
    table = pairs.pair_table(sparse.csr_array(a), sparse.csr_array(b))
    np.testing.assert_array_equal(table, dense_table(a, b))


@pytest.mark.parametrize("subset_cost", [1e-9, 1e9])
def test_each_way_of_counting_is_exact_alone(monkeypatch, subset_cost):
    monkeypatch.setattr(pairs, "_SUBSET_COST", subset_cost)
    monkeypatch.setattr(pairs, "_CHUNK", 1000)
    a, b = random_covers(0, 300, 7)
    table = pairs.pair_table(sparse.csr_array(a), sparse.csr_array(b))
    np.testing.assert_array_equal(table, dense_table(a, b))


def test_too_much_overlap_is_sampled_and_said(monkeypatch):
    a, b = map(sparse.csr_array, random_covers(0, 3000, 10))
    exact, notes, observer = cover_scores(a, b), [], Observer()
    observer.note = notes.append
    monkeypatch.setattr(pairs, "_BUDGET", 5e5)
    assert cover_scores(a, b, observer) == pytest.approx(exact, abs=0.04)
    assert "random nodes" in notes[0]


@given(st.integers(0, 1000), st.integers(2, 6))
def test_onmi_matches_its_definition(seed, k):
    a, b = random_covers(seed, 61, k)
    assert onmi(sparse.csr_array(a), sparse.csr_array(b)) == pytest.approx(dense_onmi(a, b))


def test_onmi_counts_a_disjoint_match():
    a, b = cover(100, range(60)), cover(100, [99])
    assert onmi(a, b) == pytest.approx(dense_onmi(a.toarray(), b.toarray()))
    assert onmi(a, b) > 0.01


def test_worked_example():
    # Of 10 pairs, 6 are linked in one cover and 4 of those in the other.
    scores = cover_scores(cover(5, {0, 1, 2}, {2, 3, 4}), cover(5, {0, 1, 2}, {3, 4}))
    chance = 0.6 * 0.4 + 0.4 * 0.6
    assert scores["pairwise_f1"] == pytest.approx(0.8)
    assert scores["omega"] == pytest.approx((0.8 - chance) / (1 - chance))


def test_omega_of_partitions_is_the_adjusted_rand_index():
    a = np.arange(50_000) % 7
    b = np.where(np.random.default_rng(0).random(len(a)) < 0.3, 0, a)
    omega = cover_scores(one_hot(a), one_hot(b))["omega"]
    assert omega == pytest.approx(adjusted_rand_score(a, b))


def test_confidence_and_order_do_not_matter():
    a = cover(6, {0, 1, 2}, {2, 3})
    assert cover_scores(a, 0.3 * a[:, [1, 0]]) == pytest.approx(
        {"onmi": 1, "pairwise_f1": 1, "omega": 1}
    )


def test_a_cover_without_communities_scores_nothing():
    scores = cover_scores(one_hot(np.full(4, -1)), cover(4, {0, 1}))
    assert scores == pytest.approx({"onmi": 0, "pairwise_f1": 0, "omega": 0})
