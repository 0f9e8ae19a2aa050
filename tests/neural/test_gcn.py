import warnings

import numpy as np
import pytest
import torch
from scipy import sparse

from sbmcd.errors import InputError
from sbmcd.neural.arrays import as_inputs, load_weights, weights_of
from sbmcd.neural.encoders.gcn import GCN, propagation

with warnings.catch_warnings(action="ignore"):
    from torch_geometric.nn import GCNConv

INPUTS = {
    "dense": lambda rng: rng.normal(size=(40, 12)),
    "wide": lambda rng: rng.normal(size=(40, 30)),
    "sparse": lambda rng: sparse.random_array((40, 30), density=0.2, rng=rng, format="csr"),
    "mostly full": lambda rng: sparse.random_array((40, 30), density=0.65, rng=rng, format="csr"),
    "identity": lambda rng: sparse.eye_array(40, format="csr"),
}


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize(("directed", "outputs"), [(False, 5), (True, 5), (True, 20)])
@pytest.mark.parametrize(("width", "drops_inputs"), [(16, True), (16, False), (130, False)])
def test_gcn_equals_pytorch_geometric(
    path, rng, random_graph, kind, directed, outputs, width, drops_inputs
):
    graph, x = random_graph(directed=directed, weighted=directed), INPUTS[kind](rng)
    above = rng.normal(size=(40, outputs))
    model = GCN(x.shape[1], width, outputs, 0.0, rng)
    model.drops_inputs = drops_inputs
    first, second = GCNConv(x.shape[1], width).double(), GCNConv(width, outputs).double()
    with torch.no_grad():
        second.bias.copy_(model.second.bias.copy_(torch.tensor(rng.normal(size=outputs))))
        first.lin.weight.copy_(model.first.weight.T)
        second.lin.weight.copy_(model.second.weight.T)

    where = path.device, path.dtype
    found = model.to(*where)(as_inputs(x, *where), propagation(graph, *where))
    found.backward(path.tensor(above))
    arcs = torch.tensor(np.stack(graph.nonzero())).long(), torch.tensor(graph.data)
    hidden = first(torch.tensor(x.toarray() if sparse.issparse(x) else x), *arcs)
    expected = second(torch.nn.BatchNorm1d(width).double()(hidden).relu(), *arcs)
    expected.backward(torch.tensor(above))

    path.check(found, expected)
    path.check(model.first.weight.grad, first.lin.weight.grad.T)
    path.check(model.second.weight.grad, second.lin.weight.grad.T)
    path.check(model.second.bias.grad, second.bias.grad)


@pytest.mark.parametrize("kind", INPUTS)
def test_both_paths_drop_the_same_values(rng, random_graph, kind):
    graph, x, results = random_graph(), INPUTS[kind](rng), []
    for dtype in (torch.float32, torch.float64):
        model = GCN(x.shape[1], 130, 5, 0.5, np.random.default_rng(1)).to(dtype)
        logits = model(as_inputs(x, dtype=dtype), propagation(graph, dtype=dtype))
        logits.square().mean().backward()
        results.append([logits.float(), *(each.grad.float() for each in model.parameters())])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


def test_loops_that_stay_apart_change_no_output_or_gradient(monkeypatch, rng, random_graph):
    adjacency = random_graph(directed=True, weighted=True)
    x, found = as_inputs(sparse.random_array((40, 12), density=0.2, rng=rng)), []
    for arcs in (10**9, 0):
        monkeypatch.setattr("sbmcd.neural.encoders.gcn._SHARED_ARCS", arcs)
        model = GCN(12, 8, 3, 0.0, np.random.default_rng(0))
        (logits := model(x, propagation(adjacency))).square().sum().backward()
        found.append((logits, model.first.weight.grad))
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-4)


def test_kept_inputs_follow_a_change_of_inputs_or_graph(rng, random_graph):
    layer = GCN(12, 16, 5, 0.0, rng).first
    graphs = [propagation(random_graph()) for _ in range(2)]
    inputs = [as_inputs(rng.normal(size=(40, 12))) for _ in range(2)]
    for x, graph in [(0, 0), (0, 0), (1, 0), (1, 1)]:
        arguments = inputs[x], graphs[graph]
        torch.testing.assert_close(layer.of_constant(*arguments), layer(*arguments))


def test_weights_give_the_same_answers_on_a_new_graph(rng, random_graph):
    model, copy = GCN(12, 16, 5, 0.5, rng), GCN(12, 16, 5, 0.5, rng)
    model(as_inputs(rng.normal(size=(40, 12))), propagation(random_graph()))
    weights = weights_of(model)
    assert all(each.flags.c_contiguous for each in weights.values())
    load_weights(copy, weights)
    new = as_inputs(rng.normal(size=(25, 12))), propagation(random_graph(25))
    assert torch.equal(model.eval()(*new), copy.eval()(*new))


def test_weights_of_another_shape_are_refused(rng):
    with pytest.raises(InputError, match=r"first\.weight"):
        load_weights(GCN(12, 16, 5, 0.5, rng), weights_of(GCN(13, 16, 5, 0.5, rng)))
