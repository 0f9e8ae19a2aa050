"""Negative ties: their term against dense formulas, and what a fit makes of them."""

import numpy as np
import pytest
import torch
from scipy import sparse

import sbmcd
from sbmcd.errors import InputError
from sbmcd.model.opposition import Opposition
from sbmcd.neural.losses.signed import opposition
from sbmcd.neural.losses.sums import GraphSums

CAMPS = np.arange(150) % 3
SAME = CAMPS[:, None] == CAMPS


def drawn(chances, seed, directed=False):
    ties = (np.random.default_rng(seed).random(SAME.shape) < chances) * (1 - np.eye(len(SAME)))
    return ties if directed else np.triu(ties) + np.triu(ties).T


def feuds():
    """The positive ties are random, and node 0 has none."""
    negative, positive = drawn(0.2 * ~SAME, 0), drawn(0.08, 1)
    positive[0] = positive[:, 0] = 0
    return np.where(negative > 0, -1, positive)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("inside", "sign"), [(0.02, 1), (0.5, -1)])
def test_the_term_is_the_likelihood_ratio_of_two_rates(directed, inside, sign):
    ties = drawn(np.where(SAME, inside, 0.2), 0, directed)
    null = np.outer(ties.sum(1), ties.sum(0)) / ties.sum()
    parts = [(ties[cells].sum(), null[cells].sum()) for cells in (SAME, ~SAME)]
    per_tie = sum(found * np.log(found / expected) for found, expected in parts) / ties.sum()
    count = ties.sum() / (1 if directed else 2)

    term = Opposition.of(sparse.csr_array(ties), directed)
    assert term.evidence(CAMPS) == pytest.approx(sign * (count * per_tie - np.log1p(count) / 2))
    links, expected = (each + directed * each.T for each in (ties, null))
    members = np.eye(3)[CAMPS]
    assert term.surplus(members) == pytest.approx((links - expected) @ members)
    sums = GraphSums(sparse.csr_array(ties), np.random.default_rng(0))
    loss = opposition(torch.tensor(members, dtype=torch.float32), sums)
    assert float(loss) == pytest.approx((ties - null)[SAME].sum() / ties.sum(), rel=1e-4)


def test_negative_ties_alone_show_the_camps(tmp_path):
    weights = feuds()
    detector = sbmcd.CommunityDetector().fit(weights)
    assert sbmcd.score(detector.labels_, CAMPS)["ari"] == 1
    assert detector.summary_["edges"] == np.count_nonzero(weights) / 2
    assert detector.summary_["negative_edges"] == (weights < 0).sum() / 2
    detector.save(tmp_path / "model")
    loaded = sbmcd.CommunityDetector.load(tmp_path / "model")
    assert (loaded.predict(weights) == detector.labels_).all()


def test_a_network_from_random_weights_learns_from_them():
    weights = np.where(drawn(0.2 * ~SAME, 0) > 0, -1, drawn(np.where(SAME, 0.11, 0.07), 1))
    detector = sbmcd.CommunityDetector(
        preset="paper", loss="poisson-dc", k=3, learning_rate=0.01, epochs=100, hidden=64
    )
    signed, positive = (detector.fit_predict(each) for each in (weights, weights.clip(0)))
    assert sbmcd.score(signed, CAMPS)["ari"] > 0.25 > sbmcd.score(positive, CAMPS)["ari"]


def test_random_signs_show_nothing():
    weights = np.where(drawn(0.1, 0) > 0, -1, drawn(0.1, 1))
    assert sbmcd.CommunityDetector(epochs=0).fit(weights).n_communities_ == 1


def test_a_stray_component_may_have_only_negative_ties():
    star = np.zeros((6, 6))
    star[0, 1:] = star[1:, 0] = -1
    labels = sbmcd.CommunityDetector(epochs=0).fit_predict(
        sparse.block_diag([feuds(), sparse.csr_array(star)])
    )
    assert sbmcd.score(labels[:150], CAMPS)["ari"] == 1
    assert not set(labels[:150]) & set(labels[150:])


def test_repeats_add_up_before_the_sign_counts():
    graph = sbmcd.read_graph([(0, 1, 2), (1, 0, -3), (1, 2, 1), (2, 3, 1), (3, 2, -1)])
    assert dict(sparse.triu(graph.signed).todok().items()) == {(0, 1): -1, (1, 2): 1}
    assert (graph.edges, graph.negative_edges, graph.nodes) == (2, 1, 4)


def test_what_cannot_use_them_says_so():
    with pytest.raises(InputError, match="Every weight is negative"):
        sbmcd.read_graph([(0, 1, -1), (1, 2, -2)])
    with pytest.raises(InputError, match="dmon cannot use negative weights"):
        sbmcd.CommunityDetector(preset="paper", loss="dmon").fit(feuds())
    detector = sbmcd.CommunityDetector(loss="dmon", epochs=1).fit(feuds())
    assert any("dmon loss cannot use negative ties" in note for note in detector.notes_)
    with pytest.raises(InputError, match="fitted without negative weights"):
        sbmcd.CommunityDetector(epochs=0).fit(np.abs(feuds())).predict(feuds())
