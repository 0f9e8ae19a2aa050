"""Each term of the evidence, and the node moves, against dense formulas."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sbmcd.constants import PSEUDO_COUNTS, RATE_SHAPES
from sbmcd.model import merges
from sbmcd.model.blocks import BlockCounts
from sbmcd.model.counts import Counts
from sbmcd.model.edges import Edges
from sbmcd.model.evidence import Observations, naming_cost
from sbmcd.model.measurements import Measurements
from sbmcd.model.moves import move_nodes
from tests.graphs import adjacency_of, blocks, reweighted

LABELS = np.arange(90) % 3
seeds = st.integers(0, 10_000)


def no_edges(nodes):
    return Edges.of(sparse.csr_array((nodes, nodes)), directed=False)


def words(rng, labels, columns=12):
    return rng.poisson(rng.gamma(1.0, 1.0, (labels.max() + 1, columns))[labels]).astype("f")


def clouds(rng, labels, columns=4):
    mixing = np.eye(columns) + 0.5
    return (
        (rng.normal(size=(len(labels), columns)) + 4 * np.eye(columns)[labels]) @ mixing
    ).astype("f")


@pytest.mark.parametrize("directed", [False, True])
def test_evidence_is_the_negative_binomial_against_the_poisson(directed):
    adjacency, labels = blocks([[0.4, 0.1, 0], [0.1, 0.3, 0.05], [0, 0.05, 0.5]], 15, directed)
    members = np.eye(3)[labels]
    arcs = members.T @ adjacency.toarray() @ members
    sent, received, total = arcs.sum(1), arcs.sum(0), arcs.sum()
    expected, inside = np.outer(sent, received) / total, np.eye(3, dtype=bool)
    outer = (total - arcs.trace() + 0.5) / (total - expected.trace() + 0.5)
    mean = np.where(inside, (arcs.trace() + 0.5) / total * (sent + received) / 2, outer * expected)
    share = np.where(inside, 1.0 if directed else 0.5, 1.0)
    between = ~inside if directed else np.triu(~inside)

    def ratio(cells):
        count, mu, null = ((share * each)[cells] for each in (arcs, mean, expected))
        best = max(stats.nbinom.logpmf(count, a, a / (a + mu)).sum() for a in RATE_SHAPES)
        return best - stats.poisson.logpmf(count, null).sum()

    found = BlockCounts(adjacency, directed).merged(labels).evidence
    assert found == pytest.approx(ratio(inside) + ratio(between), rel=1e-6)


def test_weights_gain_the_likelihood_ratio_of_two_normal_means():
    adjacency, labels = blocks(np.full((3, 3), 0.5), size=30)
    rng = np.random.default_rng(0)
    graph = reweighted(adjacency, lambda u, v: rng.lognormal(1.0 * (labels[u] == labels[v])))
    edges, arcs = Edges.of(graph.adjacency, False), graph.adjacency.tocoo()
    weights, inside = edges.weights, labels[arcs.row] == labels[arcs.col]
    means = np.where(inside, weights[inside].mean(), weights[~inside].mean())
    ratio = stats.norm.logpdf(weights, means, (weights - means).std()) - stats.norm.logpdf(weights)
    expected = ratio.sum() / 2 - np.log(inside.sum() / 2) / 2
    assert edges.weight_evidence(labels) == pytest.approx(expected, rel=0.05)
    assert edges.weight_evidence(np.arange(90) % 3) == 0


def test_counts_are_dirichlet_multinomial_against_multinomial():
    rng = np.random.default_rng(0)
    parts = words(rng, LABELS), np.eye(3, dtype="f")[(LABELS + (rng.random(90) < 0.2)) % 3]

    def ratio(counts):
        sums, overall = np.eye(3)[LABELS].T @ counts, counts.sum(0, float) / counts.sum()
        totals, prior = sums.sum(1), overall * len(overall)
        mixed = (stats.dirichlet_multinomial.logpmf(sums, a * prior, totals) for a in PSEUDO_COUNTS)
        return max(map(sum, mixed)) - stats.multinomial.logpmf(sums, totals, overall).sum()

    counts = Counts.of(sparse.csr_array(np.hstack(parts)), np.repeat([0, 1], [12, 3]))
    assert counts.evidence(LABELS) == pytest.approx(sum(map(ratio, parts)), rel=1e-5)


def test_a_column_of_categories_cannot_pay_for_naming_them():
    counts = Counts.of(sparse.csr_array(np.eye(3, dtype="f")[LABELS]), np.zeros(3, int))
    assert 0.8 < counts.evidence(LABELS) / naming_cost(LABELS) < 1


def test_measurements_gain_the_ratio_of_the_covariances_less_a_price():
    values = clouds(np.random.default_rng(0), labels := np.arange(3000) % 3)
    within = values - np.array([values[labels == each].mean(0) for each in range(3)])[labels]
    ratio = np.linalg.slogdet(np.cov(values.T))[1] - np.linalg.slogdet(np.cov(within.T))[1]
    assert 10 < 1500 * ratio - Measurements.of(values).evidence(labels) < 40


def test_measurement_odds_are_those_of_linear_discriminant_analysis():
    values = clouds(np.random.default_rng(0), LABELS)
    measurements = Measurements.of(values)
    slopes, offsets = measurements.log_odds(LABELS)
    expected = (
        LinearDiscriminantAnalysis(solver="lsqr").fit(values, LABELS).decision_function(values)
    )
    found = measurements.values @ slopes.T + offsets
    assert log_softmax(found, axis=1) == pytest.approx(log_softmax(expected, axis=1), abs=0.01)


def test_blank_rows_add_no_evidence_and_get_no_odds():
    values, labels = clouds(np.random.default_rng(0), LABELS), np.r_[LABELS, LABELS]
    gaps = np.repeat([False, True], 90)[:, None] & np.ones(4, bool)
    padded = Measurements.of(np.vstack([values, 0 * values]), gaps)
    assert padded.evidence(labels) == pytest.approx(Measurements.of(values).evidence(LABELS), 1e-3)
    slopes, offsets = padded.log_odds(labels)
    assert padded.values[90:] @ slopes.T + offsets == pytest.approx(0, abs=1e-3)


def test_the_nodes_that_lack_a_cell_are_no_cluster():
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    values = rng.normal(size=(600, 2)) + [8, 0] * labels[:, None]
    gaps = (rng.random(600) < 0.3)[:, None] & [True, False]
    measurements = Measurements.of(values.astype("f"), gaps)
    assert (
        measurements.evidence(np.where(gaps[:, 0], 2, labels)) < measurements.evidence(labels) * 1.1
    )


def test_naming_counts_the_partitions_of_the_same_sizes():
    """4 ordered pairs of sizes sum to 5, and either order names the same communities."""
    arrangements = len(set(permutations([0, 0, 1, 1, 1])))
    assert naming_cost(np.array([0, 0, 1, 1, 1])) == pytest.approx(np.log(4 * arrangements / 2))


@given(seeds)
def test_a_node_moves_to_where_the_others_words_make_its_own_likeliest(seed):
    rng, labels = np.random.default_rng(seed), np.arange(12) % 2
    counts = words(rng, rng.integers(2, size=12) | (np.arange(12) == 0), columns=5) + np.eye(12, 5)
    observed = Observations(no_edges(12), Counts.of(sparse.csr_array(counts), np.zeros(5, int)))
    moved = move_nodes(observed, labels, 1, counts.astype("f"), held=np.arange(12) > 0)
    others = np.eye(2)[labels[1:]]
    sums = others.T @ counts[1:] + 5 * counts.sum(0) / counts.sum()
    odds = np.log(sums / sums.sum(1, keepdims=True)) @ counts[0] + np.log(others.sum(0) + 0.1)
    assert np.array_equal(moved[1:], labels[1:])
    assert odds[moved[0]] > odds.max() - 1e-2


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("source", ["edges", "weights", "counts", "measurements"])
def test_moves_under_each_term_mend_a_partition_and_raise_its_evidence(source, directed):
    rng = np.random.default_rng(0)
    adjacency, labels = blocks(
        0.1 + 0.4 * np.eye(3) * (source == "edges") + 0.3 * (source == "weights"), 30, directed
    )
    if source == "weights":
        arcs = adjacency.tocoo()
        adjacency.data = 1.0 + (labels[arcs.row] == labels[arcs.col])
    counts = Counts.of(sparse.csr_array(words(rng, labels, 40)), np.zeros(40, int))
    observed = Observations(
        Edges.of(adjacency, directed),
        counts if source == "counts" else None,
        Measurements.of(clouds(rng, labels)) if source == "measurements" else None,
    )
    noisy = np.where(np.arange(90) % 5 == 0, (labels + 1) % 3, labels)
    moved = move_nodes(observed, noisy, 7)
    assert (moved == labels).mean() > 0.94
    assert observed.evidence(moved).total > observed.evidence(noisy).total


def test_merging_first_rejoins_a_split_community():
    adjacency, labels = blocks(0.02 + 0.3 * np.eye(3))
    split = np.where(np.arange(180) < 30, 3, labels)
    groups = merges.merged_to(BlockCounts(adjacency, False).merged(split), 3)
    assert np.array_equal(groups[split], labels)


def test_a_hub_does_not_cost_a_round_for_each_merge(monkeypatch):
    rounds, joined = [], merges._joined
    monkeypatch.setattr(merges, "_joined", lambda *given: rounds.append(1) or joined(*given))
    star = BlockCounts(adjacency_of(nx.star_graph(3000)), False)
    assert merges.merged_to(star, 1000).max() == 999
    assert len(rounds) < 500
