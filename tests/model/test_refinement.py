import numpy as np
import pytest
import torch
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sbmcd.config.fit import Settings
from sbmcd.constants import RIDGE
from sbmcd.model.blocks import BlockCounts
from sbmcd.model.mean_field import BlockModel, Context, mean_field
from sbmcd.neural.correction import feature_loss
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.stages.labelling import pins
from tests.graphs import blocks

RATES = [[0.3, 0.02, 0.1], [0.02, 0.3, 0.02], [0.1, 0.02, 0.3]]


def whitened(labels):
    points = np.random.default_rng(0).normal(size=(len(labels), 4)) + np.eye(4)[labels]
    return np.linalg.svd(points - points.mean(0), full_matrices=False)[0] * len(labels) ** 0.5


def test_feature_odds_are_those_of_linear_discriminant_analysis():
    adjacency, labels = blocks(RATES)
    points, members = whitened(labels), np.eye(3)[labels]
    context = Context(adjacency, False, points, edge_weights=0.0)
    messages = context.messages(members)
    odds = BlockModel.estimate(context, members, messages).log_odds(context, messages, slice(None))
    expected = (
        LinearDiscriminantAnalysis(solver="lsqr").fit(points, labels).predict_log_proba(points)
    )
    assert log_softmax(odds, axis=1) == pytest.approx(expected, rel=0.05, abs=0.02)


def test_feature_loss_is_the_log_determinant_of_the_covariance_within():
    adjacency, labels = blocks(RATES)
    points, soft = whitened(labels), 0.7 * np.eye(3)[labels] + 0.1
    gaps = points[:, None] - soft.T @ points / soft.sum(0)[:, None]
    within = np.einsum("uk,uki,ukj->ij", soft, gaps, gaps) / len(points) + RIDGE * np.eye(4)
    expected = 0.5 * (np.linalg.slogdet(within)[1] - np.log(1 + RIDGE))
    sums = GraphSums(adjacency, np.random.default_rng(0), dtype=torch.float64)
    found = feature_loss(torch.tensor(soft), torch.tensor(points), sums)
    assert float(found) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("directed", [False, True])
def test_soft_and_hard_block_counts_agree(directed):
    adjacency, labels = blocks(RATES, directed=directed)
    soft = GraphSums(adjacency, np.random.default_rng(0)).blocks(torch.eye(3)[labels])
    hard = BlockCounts(adjacency, directed).merged(labels)
    assert np.array_equal(soft.counts, hard.arcs.toarray())
    assert np.array_equal(soft.sizes, np.bincount(labels))
    assert np.array_equal(soft.in_degrees, hard.received)


@pytest.mark.parametrize("directed", [False, True])
def test_refinement_mends_a_noisy_answer(directed):
    adjacency, labels = blocks(RATES, directed=directed)
    noisy = np.where(np.arange(180) % 4 == 0, (labels + 1) % 3, labels)
    context = Context(adjacency, directed, np.empty((180, 0)))
    odds, _ = mean_field(context, 3 * np.eye(3)[noisy])
    assert (odds.argmax(1) == labels).mean() > 0.98


def test_an_emptied_community_gets_its_nodes_back_only_if_k_was_given():
    start, labels = np.array([0, 0, 1, 1, 2, 2]), np.array([0, 0, 1, 1, 1, 1])
    assert pins(labels, start, None, Settings(k=3)).tolist() == [-1, -1, -1, -1, 2, 2]
    assert pins(labels, start, None, Settings()).tolist() == [-1] * 6
