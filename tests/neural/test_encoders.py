import pkgutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn
from torch_geometric.nn import GATConv, GINConv, SAGEConv

from sbmcd.catalog import ENCODERS
from sbmcd.neural.arrays import as_inputs
from sbmcd.neural.encoders.gat import AttentionLayer
from sbmcd.neural.encoders.neighbours import Neighbours
from sbmcd.neural.encoders.projected import IsomorphismLayer, SageLayer
from sbmcd.neural.encoders.skipgcn import NormSeluDropout, SkipConvolution
from tests.reference.baselines import normalised


def sage(layer, x, arcs):
    conv = SAGEConv(12, 5)
    conv.lin_l.weight.data, conv.lin_r.weight.data = layer.weight.T.chunk(2)
    conv.lin_l.bias = layer.bias
    return conv(x, arcs.nonzero().T)


def gat(layer, x, arcs):
    conv = GATConv(12, 5)
    conv.lin.weight.data, conv.bias = layer.weight.T, layer.bias
    conv.att_src, conv.att_dst = layer.messages.att_src, layer.messages.att_dst
    return conv(x, arcs.nonzero().T)


def gin(layer, x, arcs):
    conv = GINConv(nn.Linear(12, 5))
    conv.nn.weight.data, conv.nn.bias = layer.weight.T, layer.bias
    return conv.to(x.dtype)(x, arcs.nonzero().T)


def skip(layer, x, arcs):
    return normalised(arcs).T @ x @ layer.weight + x @ layer.skip + layer.bias


@pytest.mark.parametrize(
    ("kind", "published"),
    [(SageLayer, sage), (AttentionLayer, gat), (IsomorphismLayer, gin), (SkipConvolution, skip)],
)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_layer_equals_the_published_one(kind, published, layout, path, rng, random_graph):
    adjacency = random_graph(directed=True, weighted=True)
    x = rng.normal(size=(40, 12)) * (rng.random((40, 12)) < 0.3)
    layer = kind(12, 5, rng).double()
    layer.bias.data.normal_()
    expected = published(layer, torch.tensor(x), torch.tensor(adjacency.toarray())).detach()
    where = path.device, path.dtype
    found = layer.to(*where)(as_inputs(layout(x), *where), Neighbours.of(adjacency, *where))
    path.check(found, expected)


def test_skipgcn_normalises_then_takes_selu(rng):
    x, activation = 3 + 5 * torch.randn(2000, 4), NormSeluDropout(4, 0.0, rng)
    expected = torch.selu((x - x.mean(0)) / x.std(0))
    torch.testing.assert_close(activation(x), expected, atol=0.01, rtol=0)
    torch.testing.assert_close(activation.eval()(x), expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("name", ENCODERS)
def test_training_in_float32_equals_the_portable_path(name, rng, random_graph):
    adjacency, x, slopes = random_graph(), rng.normal(size=(40, 12)), []
    for dtype in (torch.float32, torch.float64):
        build = pkgutil.resolve_name(ENCODERS[name])
        network = build(12, 70, 5, 0.5, np.random.default_rng(1)).to(dtype)
        graph = Neighbours.of(adjacency, dtype=dtype)
        network(as_inputs(x, dtype=dtype), graph).square().mean().backward()
        slopes.append(network.first.weight.grad.float())
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ENCODERS)
def test_identity_inputs_stay_sparse(name, rng):
    """A dense square of this many nodes would take 40 GB."""
    nodes = 100_000
    ring = sparse.eye_array(nodes, k=1, format="csr")
    network = pkgutil.resolve_name(ENCODERS[name])(nodes, 2, 2, 0.5, rng)
    network(as_inputs(sparse.eye_array(nodes)), Neighbours.of(ring)).square().sum().backward()
    assert network.first.weight.grad.count_nonzero() > nodes / 10


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("layers", [2, 4])
def test_each_layer_reaches_one_step_further(name, layers, rng):
    network = pkgutil.resolve_name(ENCODERS[name])(3, 16, 2, 0.0, rng, layers).eval()
    x = torch.tensor(rng.normal(size=(9, 3)), dtype=torch.float32, requires_grad=True)
    network(x, Neighbours.of(sparse.eye_array(9, k=-1, format="csr")))[0].sum().backward()
    assert x.grad.any(1).tolist() == [step <= layers for step in range(9)]


def test_a_fit_with_pytorch_geometric_ends_quietly():
    words = ["-m", "sbmcd", "fit", "-", "--encoder", "gat", "--epochs", "1", "-q"]
    done = subprocess.run([sys.executable, *words], input=b"a b\nb c\n", capture_output=True)
    assert done.stderr == b"k = 1\n"


def test_importing_pytorch_geometric_warns_of_nothing():
    command = [sys.executable, "-c", "import sbmcd.neural.encoders.gat"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""
