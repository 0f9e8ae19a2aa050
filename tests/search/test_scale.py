import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from sbmcd.model.evidence import Evidence
from sbmcd.search.candidates import Candidate
from sbmcd.search.pool import Pool, rand_indices
from sbmcd.search.scale import choose


@given(st.integers(0, 1000), st.integers(2, 40), st.floats(0, 1))
def test_sampled_rand_indices_are_near_the_exact_ones(seed, k, noise):
    rng = np.random.default_rng(seed)
    fine = np.arange(400) % k
    other = np.where(rng.random(400) < noise, rng.integers(k, size=400), fine)
    partitions = [fine, fine // 2 * (k > 2) + fine * (k == 2), other]
    exact = [[max(adjusted_rand_score(a, b), 0) for b in partitions] for a in partitions]
    assert rand_indices(partitions) == pytest.approx(np.array(exact), abs=0.05)


@pytest.mark.parametrize(("shared", "k"), [(True, 64), (False, 4)])
def test_the_peak_is_taken_only_if_the_searches_agree_on_it(shared, k):
    """Two searches, each with a coarse and a fine candidate. They share the coarse one."""
    nodes = np.arange(1024)
    coarse, fine = nodes // 256, nodes // 16
    other = fine if shared else 16 * coarse + nodes % 16

    def search(*partitions):
        found = zip(partitions, (60.0, 100.0), strict=True)
        return [Candidate(labels, Evidence(gain), "edges", True) for labels, gain in found]

    choice = choose(Pool.of([search(coarse, fine), search(coarse, other)]))
    assert choice.candidate.k == k
    assert (choice.doubt == 0) == shared
