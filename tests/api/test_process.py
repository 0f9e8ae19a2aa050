"""A fit leaves its process fit for other work."""

import multiprocessing

import numba
import pytest
import torch

from sbmcd import CommunityDetector, generate
from sbmcd.compute.threads import on_machine
from sbmcd.config.fit import Machine
from sbmcd.neural.device import network_threads, use_threads


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    use_threads(2)
    yield torch.get_num_threads(), numba.get_num_threads()
    use_threads(before)


def test_a_limit_on_threads_ends_with_the_job(two_threads):
    with on_machine(Machine(threads=1)), network_threads():
        assert torch.get_num_threads() == numba.get_num_threads() == 1
    CommunityDetector(epochs=2, threads=1).fit(generate(k=2, nodes=40).adjacency)
    assert (torch.get_num_threads(), numba.get_num_threads()) == two_threads


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_fits_after_its_parent(two_threads):
    planted = generate(k=3, nodes=600, mixing=0.1)
    detector, inputs = CommunityDetector(epochs=3), (planted.adjacency, planted.features)
    expected = detector.fit_predict(*inputs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(CommunityDetector(epochs=3).fit_predict, inputs).get(120)
    assert found.tolist() == expected.tolist()
