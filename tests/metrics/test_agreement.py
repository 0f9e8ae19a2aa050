import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sbmcd.metrics.agreement import nmi, partition_scores


def check_against_scikit_learn(a, b):
    pairs = metrics.pair_confusion_matrix(a, b)
    positives = 2 * pairs[1, 1] + pairs[0, 1] + pairs[1, 0]
    expected = {
        "nmi": metrics.normalized_mutual_info_score(a, b),
        # Between two partitions into single nodes the adjustment is 0 / 0.
        "ami": metrics.adjusted_mutual_info_score(a, b) if positives else 1,
        "ari": metrics.adjusted_rand_score(a, b),
        "pairwise_f1": 2 * pairs[1, 1] / positives if positives else 1,
    }
    assert partition_scores(a, b) == pytest.approx(expected, abs=1e-8)
    assert nmi(a, b) == pytest.approx(expected["nmi"], abs=1e-8)


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 3)), min_size=1, max_size=30))
def test_small_partitions_match_scikit_learn(rows):
    check_against_scikit_learn(*np.array(rows).T)


@pytest.mark.parametrize("skew", [1.3, 3])
def test_large_uneven_partitions_match_scikit_learn(skew):
    rng = np.random.default_rng(0)
    a = rng.zipf(skew, 20_000) % 40
    check_against_scikit_learn(a, np.where(rng.random(len(a)) < 0.5, a, rng.permutation(a)))


@pytest.mark.parametrize(
    ("a", "b"), [([0, 0, 0], [0, 1, 2]), ([0, 1, 2], [2, 0, 1]), ([0, 0, 0], [7, 7, 7])]
)
def test_trivial_partitions(a, b):
    check_against_scikit_learn(np.array(a), np.array(b))


def test_pair_counts_do_not_overflow():
    nodes = np.arange(400_000)
    scores = partition_scores(nodes // 200_000, nodes // 100_000)
    expected = {"nmi": 2 / 3, "ami": 2 / 3, "ari": 1 / 2, "pairwise_f1": 2 / 3}
    assert scores == pytest.approx(expected, abs=1e-5)
