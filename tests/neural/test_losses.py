import pkgutil

import numpy as np
import pytest
import torch
from scipy import sparse

from sbmcd.catalog import LOSSES
from sbmcd.config.fit import Settings
from sbmcd.neural.losses.sbm import soft_memberships
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.objective import loss_function
from tests.reference import sbm as reference

every_loss = pytest.mark.parametrize("name", reference.LOSSES)
both_forms = pytest.mark.parametrize("balanced", [True, False])


def ours(name, path, graph, logits, balanced, regularizer=0.0, negatives=0, seed=0):
    """The loss, and its gradient by the logits."""
    sums = GraphSums(graph, np.random.default_rng(seed), path.device, path.dtype, negatives)
    logits = path.tensor(logits, grad=True)
    function = pkgutil.resolve_name(LOSSES[name].function)
    loss = function(soft_memberships(logits), sums, balanced, regularizer)
    return loss.detach(), torch.autograd.grad(loss, logits)[0]


def dense(name, graph, logits, balanced, regularizer=0.0):
    logits = torch.tensor(logits, requires_grad=True)
    p, a = logits.softmax(1), torch.tensor(graph.toarray())
    loss = reference.LOSSES[name](p, a, balanced) + regularizer * reference.regularizer(p, a)
    return loss.detach(), torch.autograd.grad(loss, logits)[0]


def planted(rng, nodes, inside, outside):
    """Three communities, and logits that mostly know them."""
    labels = np.arange(nodes) % 3
    chance = np.where(labels[:, None] == labels, inside, outside)
    upper = np.triu(rng.random((nodes, nodes)) < chance, 1).astype(float)
    return sparse.csr_array(upper + upper.T), 4 * np.eye(3)[labels] + rng.normal(size=(nodes, 3))


@every_loss
@both_forms
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_value_and_gradient_equal_the_dense_formula(
    name, path, rng, random_graph, balanced, directed, weighted
):
    graph, logits = random_graph(40, 0.2, directed, weighted), 2 * rng.normal(size=(40, 5))
    for regularizer in (0.0, 0.7):
        found = ours(name, path, graph, logits, balanced, regularizer)
        expected = dense(name, graph, logits, balanced, regularizer)
        path.check(found[0], expected[0])
        path.check(found[1], expected[1])


@every_loss
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("preset", "loops"), [("paper", 1), ("default", 0)])
@pytest.mark.parametrize("negatives", [0, 100])
def test_only_the_papers_preset_counts_loops(
    name, path, rng, random_graph, directed, preset, loops, negatives
):
    """A hundred negatives for each arc are all the non-edges."""
    graph, logits = random_graph(40, 0.2, directed, directed), 2 * rng.normal(size=(40, 5))
    settings = Settings.create(preset=preset, loss=name)
    sums = GraphSums(graph, rng, path.device, path.dtype, negatives)
    given = path.tensor(logits, grad=True)
    loss = loss_function(settings, sums)(soft_memberships(given))
    looped = graph + loops * sparse.eye_array(40)
    expected = dense(name, looped, logits, preset == "paper", settings.regularizer)
    path.check(loss, expected[0])
    path.check(torch.autograd.grad(loss, given)[0], expected[1])


@pytest.mark.parametrize("name", ["bernoulli", "bernoulli-dc"])
@pytest.mark.parametrize(("inside", "tolerance"), [(0.05, 1e-4), (0.8, 3e-3)])
def test_bernoulli_holds_where_its_remainder_is_sampled(name, path, rng, inside, tolerance):
    graph, logits = planted(rng, 400, inside, 0.01)
    loss, gradient = ours(name, path, graph, logits, False)
    expected, slope = dense(name, graph, logits, False)
    assert float(loss) == pytest.approx(float(expected), rel=tolerance)
    assert (gradient.cpu() - slope).norm() < 10 * tolerance * slope.norm()


@every_loss
@both_forms
def test_sampled_negatives_average_to_the_closed_form(name, path, rng, balanced):
    graph, logits = planted(rng, 90, 0.3, 0.02)
    loss, gradient = ours(name, path, graph, logits, balanced)
    draws = [ours(name, path, graph, logits, balanced, negatives=3, seed=s) for s in range(20)]
    losses, gradients = (torch.stack(each) for each in zip(*draws, strict=True))
    assert float(losses.mean()) == pytest.approx(float(loss), rel=2e-3)
    assert (gradients.mean(0) - gradient).norm() < 0.05 * gradient.norm()
    assert (losses != losses[0]).any() == (name != "match")


def test_samples_are_uniform_over_the_non_edges(rng, random_graph):
    graph = random_graph(12, 0.4, directed=True)
    non_edges, counts = GraphSums(graph, rng).non_edges, np.zeros((12, 12))
    for _ in range(600):
        pairs = non_edges.sample(30)
        sources = np.repeat(np.arange(12), pairs.starts.diff().numpy())
        np.add.at(counts, (sources, pairs.targets.numpy()), 1)
    absent = (graph.toarray() == 0) & ~np.eye(12, dtype=bool)
    assert not counts[~absent].any()
    np.testing.assert_allclose(counts[absent], 600 * 30 / absent.sum(), rtol=0.25)


@every_loss
@both_forms
def test_a_complete_graph_has_no_non_edge_term(name, path, rng, balanced):
    graph, logits = sparse.csr_array(1 - np.eye(9)), rng.normal(size=(9, 3))
    for negatives in (0, 3):
        loss, _ = ours(name, path, graph, logits, balanced, negatives=negatives)
        path.check(loss, dense(name, graph, logits, balanced)[0])


AWKWARD = {
    "complete": 1 - np.eye(6),
    "one arc": np.eye(6, k=5),
    "no arcs": np.zeros((6, 6)),
    "star of sinks": np.outer(np.eye(6)[0], 1 - np.eye(6)[0]),
    "heavy weights": 1000 * np.eye(6, k=1),
    "bipartite": np.kron(1 - np.eye(2), np.ones((3, 3))),
}


@every_loss
@both_forms
@pytest.mark.parametrize("shape", AWKWARD)
def test_finite_on_awkward_graphs_with_empty_communities(name, path, shape, balanced):
    sums = GraphSums(
        sparse.csr_array(AWKWARD[shape]), np.random.default_rng(0), path.device, path.dtype
    )
    function = pkgutil.resolve_name(LOSSES[name].function)
    for labels in ([0, 0, 0, 1, 1, 1], [0] * 6):
        hard = path.tensor(np.eye(4)[labels], grad=True)
        for memberships in (hard, soft_memberships(200 * hard)):
            loss = function(memberships, sums, balanced, 1.0)
            assert loss.isfinite()
            assert torch.autograd.grad(loss, hard)[0].isfinite().all()


def test_both_degree_corrections_agree_on_hard_memberships(path, rng, random_graph):
    sums = GraphSums(random_graph(40, 0.2, directed=True), rng, path.device, path.dtype)
    hard = path.tensor(np.eye(4)[np.arange(40) % 3])
    forms = (sums.degree_corrections(hard, sums.blocks(hard), each) for each in (False, True))
    torch.testing.assert_close(*forms)


def test_block_sums_of_a_worked_example(path, rng):
    graph = sparse.csr_array(([2.0, 1.0, 3.0], ([0, 1, 1], [1, 0, 2])), shape=(3, 3))
    sums = GraphSums(graph, rng, path.device, path.dtype)
    blocks = sums.blocks(path.tensor(np.eye(3)[[0, 0, 1]]))
    path.check(blocks.counts, [[3, 3, 0], [0, 0, 0], [0, 0, 0]])
    path.check(blocks.sizes, [2, 1, 0])
    path.check(blocks.out_degrees, [6, 0, 0])
    path.check(blocks.in_degrees, [3, 3, 0])
    path.check(blocks.matrix, [[0.75, 1.5, 0], [0, 0, 0], [0, 0, 0]])
