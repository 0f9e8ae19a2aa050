import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from sbmcd.search.scale import best_of, rand_indices


@given(st.integers(0, 1000), st.integers(2, 40), st.floats(0, 1))
def test_sampled_rand_indices_are_near_the_exact_ones(seed, k, noise):
    rng = np.random.default_rng(seed)
    fine = np.arange(400) % k
    other = np.where(rng.random(400) < noise, rng.integers(k, size=400), fine)
    partitions = [fine, fine // 2 * (k > 2) + fine * (k == 2), other]
    exact = [[max(adjusted_rand_score(a, b), 0) for b in partitions] for a in partitions]
    assert rand_indices(partitions) == pytest.approx(np.array(exact), abs=0.05)


@pytest.mark.parametrize(("fine_agreement", "expected"), [(1.0, 1), (0.4, 0)])
def test_the_peak_is_taken_only_if_the_searches_agree_on_it(fine_agreement, expected):
    """Two searches, each with a coarse and a fine candidate. They share the coarse one."""
    alike = np.full((4, 4), 0.3)
    alike[::2, ::2], alike[1::2, 1::2] = 1, [[1, fine_agreement], [fine_agreement, 1]]
    gains, entropies = np.array([60.0, 100] * 2), np.array([1.0, 4] * 2)
    best, _, doubt = best_of(gains, entropies, np.array([0, 0, 1, 1]), alike, price=1.0)
    assert best % 2 == expected
    assert doubt == pytest.approx(1 - fine_agreement, abs=0.01)
