"""Two processes with unequal shards compute what one process does."""

import pickle

import numpy as np
import pytest

from sbmcd.neural.world import ALONE
from tests.neural import cases
from tests.ranks import needs_loopback, ranks

pytestmark = needs_loopback


@pytest.fixture(scope="module")
def by_rank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with ranks("-m", cases.__name__, folder) as started:
        errors = [process.communicate(timeout=300)[1] for process in started]
        assert [process.returncode for process in started] == [0, 0], "\n".join(errors)
    return [pickle.loads((folder / rank).read_bytes()) for rank in "01"]


@pytest.mark.parametrize("name", cases.CASES)
def test_two_ranks_equal_one(by_rank, name):
    """In a loss and its gradient, or in a training's losses and the logits after it."""
    alone = cases.result(name, ALONE)
    tolerance = 1e-12 if alone[1].dtype == np.float64 else 1e-4
    for first, second, expected in zip(by_rank[0][name], by_rank[1][name], alone, strict=True):
        np.testing.assert_array_equal(first, second)
        np.testing.assert_allclose(first, expected, rtol=0, atol=tolerance * abs(expected).max())
