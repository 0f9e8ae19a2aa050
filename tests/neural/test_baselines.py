import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.nn import DMoNPooling, dense_mincut_pool

from sbmcd.catalog import LOSSES
from sbmcd.neural import losses
from sbmcd.neural.losses import GraphSums
from sbmcd.neural.objective import ACTIVATIONS, as_log_odds
from tests.reference import baselines as reference

PAPER = {
    "nocd": torch.relu,
    "link": lambda x: x,
    "dmon": lambda x: x.softmax(1),
    "mincut": lambda x: x.softmax(1),
    "markov": torch.relu,
}
VARIANTS = [(name, {}) for name in PAPER]
VARIANTS += [("dmon", {"regularizer": 0.7}), ("markov", {"markov_time": 4})]


def ours(name, outputs, graph, rng, negatives=0, **options):
    sums = GraphSums(graph, rng, outputs.device, outputs.dtype, negatives)
    return getattr(losses, name)(ACTIVATIONS[LOSSES[name].activation](outputs), sums, **options)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_value_and_gradient_equal_the_dense_formula(
    name, options, path, rng, random_graph, directed, weighted
):
    graph, values = random_graph(40, 0.2, directed, weighted), rng.normal(size=(40, 5))
    outputs, exact = path.tensor(values, grad=True), torch.tensor(values, requires_grad=True)
    found = ours(name, outputs, graph, rng, **options)
    dense = torch.tensor(graph.toarray())
    expected = getattr(reference, name)(PAPER[name](exact), dense, **options)
    path.check(found, expected)
    path.check(torch.autograd.grad(found, outputs)[0], torch.autograd.grad(expected, exact)[0])


def test_dmon_and_mincut_equal_pytorch_geometric(rng, random_graph):
    graph, outputs = random_graph(), torch.tensor(rng.normal(size=(40, 5)), dtype=torch.float32)
    dense = torch.tensor(graph.toarray(), dtype=torch.float32)
    pool = DMoNPooling(5, 5)
    pool.mlp = torch.nn.Identity()
    *_, spectral, _, collapse = pool(outputs, dense)
    found = ours("dmon", outputs, graph, rng, regularizer=1.0)
    assert float(found) == pytest.approx(float(spectral + collapse), abs=1e-6)
    *_, cut, orthogonality = dense_mincut_pool(outputs, reference.normalised(dense), outputs)
    assert float(ours("mincut", outputs, graph, rng)) == pytest.approx(float(cut + orthogonality))


def test_markov_at_time_one_is_minus_the_modularity(rng):
    club = nx.karate_club_graph()
    labels = np.arange(34) // 12
    graph = nx.to_scipy_sparse_array(club, dtype=float)
    found = ours("markov", torch.eye(3)[labels], graph, rng)
    expected = nx.community.modularity(club, [np.flatnonzero(labels == i) for i in range(3)])
    assert float(found) == pytest.approx(-expected, abs=1e-6)


@pytest.mark.parametrize("name", ["nocd", "link"])
def test_sampled_negatives_average_to_the_exact_loss(name, rng, random_graph):
    graph, outputs = random_graph(60, 0.05), torch.tensor(rng.normal(size=(60, 4)))
    draws = [float(ours(name, outputs, graph, rng, negatives=3)) for _ in range(100)]
    exact = float(ours(name, outputs, graph, rng))
    assert np.std(draws) > 0 and np.mean(draws) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("name", PAPER)
@pytest.mark.parametrize("arcs", [np.zeros((4, 4)), 1 - np.eye(4)], ids=["empty", "complete"])
@pytest.mark.parametrize("values", [-np.ones((4, 2)), 200 * np.eye(4)], ids=["off", "apart"])
def test_extremes_stay_finite(name, path, rng, arcs, values):
    outputs = path.tensor(values, grad=True)
    loss = ours(name, outputs, sparse.csr_array(arcs), rng)
    assert loss.isfinite() and torch.autograd.grad(loss, outputs)[0].isfinite().all()


def test_shares_without_a_softmax_are_those_of_the_positive_outputs():
    shares = as_log_odds(torch.tensor([[3.0, 1.0, -2.0], [-3.0, -1.0, -2.0]]), "relu").softmax(1)
    assert shares[0].tolist() == pytest.approx([0.75, 0.25, 0])
    assert shares[1].argmax() == 1


def test_an_edge_index_loses_its_loops_and_adds_its_repeats():
    graph = GraphSums.from_edge_index(torch.tensor([[0, 0, 1, 2], [1, 1, 0, 2]]), nodes=3)
    assert (graph.adjacency @ torch.eye(3)).tolist() == [[0, 2, 0], [1, 0, 0], [0, 0, 0]]
