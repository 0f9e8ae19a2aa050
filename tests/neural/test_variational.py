import numpy as np
import pytest
import torch
from scipy import sparse, stats
from torch import distributions, nn
from torch.nn.functional import logsigmoid

from sbmcd.config.fit import Machine, Settings
from sbmcd.core.graph import Graph
from sbmcd.core.ids import numbered
from sbmcd.metrics.covers import onmi
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.network import Network
from sbmcd.neural.variational import distributions as ours
from sbmcd.neural.variational.features import FeatureLoss
from sbmcd.neural.variational.models import DGLFRM, VGAE
from sbmcd.neural.world import ALONE
from sbmcd.stages.network import plain_inputs
from sbmcd.workflows.fit import fit
from sbmcd.workflows.predict import prepare


def autoencoder(kind, latent, seed=0):
    return kind(lambda outputs: nn.Identity(), latent, 0, np.random.default_rng(seed)).double()


def test_normal_divergence(rng):
    mean, log_deviation = torch.tensor(rng.normal(size=(2, 9)))
    posterior = distributions.Normal(mean, log_deviation.exp())
    expected = distributions.kl_divergence(posterior, distributions.Normal(0.0, 1.0))
    torch.testing.assert_close(ours.normal_divergence(mean, log_deviation), expected)


@pytest.mark.parametrize(("a", "b", "alpha"), [(10, 1, 10), (3, 2, 10), (1.5, 4, 2)])
def test_a_stick_and_its_divergence(a, b, alpha):
    a, b = torch.tensor([a, b], dtype=torch.float64)
    posterior = distributions.Kumaraswamy(a, b)
    evenly = (torch.arange(200_000, dtype=torch.float64) + 0.5) / 200_000
    sticks = ours.log_kumaraswamy(a, b, evenly).exp()
    assert float(sticks.mean()) == pytest.approx(float(posterior.mean), abs=1e-5)
    expected = -float(posterior.entropy()) - stats.beta(alpha, 1).logpdf(sticks).mean()
    assert float(ours.kumaraswamy_divergence(a, b, alpha)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_concrete_density(rng, temperature):
    draw, logits = torch.tensor(3 * rng.normal(size=(2, 9)))
    bits = distributions.RelaxedBernoulli(torch.tensor(temperature).double(), logits=logits)
    found = ours.concrete_log_density(draw, logits, temperature)
    torch.testing.assert_close(found, bits.base_dist.log_prob(draw))


@pytest.mark.parametrize("kind", [VGAE, DGLFRM])
def test_the_objective_is_the_dense_one(rng, random_graph, kind):
    """On a graph this small every non-edge is drawn."""
    adjacency = random_graph()
    outputs = torch.tensor(rng.normal(size=(40, 5 * kind.heads)))
    graph = GraphSums(adjacency, rng, dtype=torch.float64)
    found = autoencoder(kind, 5).objective(graph, None)(outputs)

    twin = autoencoder(kind, 5)
    codes, divergence = twin.draw(outputs)
    logits = twin.decoder(codes) @ twin.decoder(codes).T
    present = torch.tensor(adjacency.toarray() + np.eye(40)) > 0
    likelihood = logsigmoid(logits[present]).sum() / adjacency.nnz
    likelihood += logsigmoid(-logits[~present]).mean()
    torch.testing.assert_close(found, -likelihood / 2 + divergence / 40**2)


def test_an_untrained_dglfrm_draws_from_the_stick_breaking_prior():
    model = autoencoder(DGLFRM, 10)
    outputs = torch.zeros(200, 30, dtype=torch.float64)
    outputs[:, :10], outputs[:, 10:20] = 1, -20  # strengths of exactly 1 leave the bits
    with torch.no_grad():
        on = torch.cat([model.draw(outputs)[0] > 0.5 for _ in range(500)]).double().mean(0)
    np.testing.assert_allclose(on, (2 / 3) ** np.arange(1, 11), atol=0.03)


def test_mostly_zero_features_are_bernoulli(rng):
    features = sparse.random_array((30, 20), density=0.1, rng=rng, format="csr")
    logits, present = torch.tensor(rng.normal(size=(30, 20))), torch.tensor(features.toarray() > 0)
    expected = -(9 * logsigmoid(logits[present]).sum() + logsigmoid(-logits[~present]).sum()) / 600
    torch.testing.assert_close(FeatureLoss(features, nn.Identity(), rng)(logits), expected)


def test_other_features_are_normal(rng):
    features, decoded = 5 + 3 * rng.normal(size=(30, 4)), rng.normal(size=(30, 4))
    found = FeatureLoss(features, nn.Identity(), rng)(torch.tensor(decoded))
    assert float(found) == pytest.approx(((stats.zscore(features) - decoded) ** 2).mean() / 2)


def test_wide_sparse_features_are_decoded_a_few_rows_at_a_time(rng):
    features = sparse.eye_array(50_000, format="csr")
    assert FeatureLoss(features, nn.Identity(), rng).batch == 3


def test_dglfrm_finds_an_overlap_and_leaves_spare_dimensions_off(rng):
    """Figure 2 of Mehta et al.: 100 nodes in two communities that share 20, truncated at 10."""
    planted = np.stack([np.arange(100) < 60, np.arange(100) >= 40], axis=1).astype(float)
    upper = np.triu(rng.random((100, 100)) < np.where(planted @ planted.T, 0.8, 0.01), 1)
    graph = Graph(numbered(100), sparse.csr_array((upper + upper.T).astype(float)))
    settings = Settings.create(loss="dglfrm", latent=10, overlap=True)
    result = fit(graph, settings, Machine("cpu"))
    assert result.membership.k == 2
    assert onmi(result.membership.matrix.sign(), sparse.csr_array(planted)) > 0.9
    assert result.model.prototypes.effective_dimensions <= 2

    inputs = plain_inputs(prepare(result.model, graph), settings, graph.nodes)
    network = Network(inputs, 2, settings, "cpu", rng, ALONE)
    network.weights = result.model.network.weights
    bits = network.module.bits(network.module(*network.arguments))
    assert (bits[:, 3:] < 0.5).all()
    assert np.abs(network.codes()[:, 3:]).max() < 0.05
