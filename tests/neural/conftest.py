from dataclasses import dataclass

import numba
import numpy as np
import pytest
import torch
from scipy import sparse

from sbmcd.neural.device import use_threads


@dataclass
class Path:
    """A way through the primitives."""

    device: str
    dtype: torch.dtype
    tolerance: float

    def tensor(self, values, grad=False):
        return torch.tensor(values, device=self.device, dtype=self.dtype, requires_grad=grad)

    def check(self, found, expected):
        """Equal within the tolerance, relative to the largest expected value."""
        expected = torch.as_tensor(expected).detach().double()
        bound = self.tolerance * max(float(expected.abs().max()), 1e-3)
        torch.testing.assert_close(found.detach().cpu().double(), expected, rtol=0, atol=bound)


no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=["numba", "portable", pytest.param("cuda", marks=no_gpu)])
def path(request):
    """float32 on the CPU runs the numba kernels, and float64 the code that a GPU runs."""
    return {
        "numba": Path("cpu", torch.float32, 1e-4),
        "portable": Path("cpu", torch.float64, 1e-7),
        "cuda": Path("cuda", torch.float32, 1e-4),
    }[request.param]


@pytest.fixture(autouse=True)
def one_thread():
    """Threads only wait for each other on arrays this small. Tests of threading ask for more."""
    before = torch.get_num_threads(), numba.get_num_threads()
    use_threads(1)
    yield
    numba.set_num_threads(before[1])
    torch.set_num_threads(before[0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def random_graph(rng):
    """Makes an adjacency whose last node is isolated, and whose first is a sink if directed."""

    def make(nodes=40, density=0.2, directed=False, weighted=False):
        arcs = (rng.random((nodes, nodes)) < density).astype(float)
        if weighted:
            arcs *= rng.uniform(0.2, 1.8, arcs.shape)
        np.fill_diagonal(arcs, 0)
        arcs[-1] = arcs[:, -1] = 0
        if directed:
            arcs[0] = 0
        return sparse.csr_array(arcs if directed else np.triu(arcs) + np.triu(arcs).T)

    return make
