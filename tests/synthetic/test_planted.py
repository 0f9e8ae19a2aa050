import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sbmcd.config.generate import GenerateOptions
from sbmcd.errors import InputError
from sbmcd.metrics.agreement import nmi
from sbmcd.synthetic import pairs
from sbmcd.synthetic.planted import generate


def planted(**given):
    return generate(GenerateOptions.create(**given))


def share_between(graph, truth):
    arcs = graph.adjacency.tocoo()
    return np.mean(truth.matrix[arcs.row].multiply(truth.matrix[arcs.col]).sum(axis=1) == 0)


@pytest.mark.parametrize(
    ("preset", "arcs"),
    {
        "sbm-4": 202_102,
        "sbm-8": 150_648,
        "sbm-16": 96_436,
        "sbm-32": 56_526,
        "osbm-4": 240_242,
        "osbm-8": 196_510,
        "osbm-16": 132_976,
        "osbm-32": 72_422,
    }.items(),
)
def test_presets_match_table_5(preset, arcs):
    graph, truth = planted(preset=preset)
    assert graph.adjacency.nnz == arcs
    assert graph.features.matrix.shape == (2000, 100)
    assert truth.k == int(preset.split("-")[1])
    assert truth.overlapping == preset.startswith("o")


def test_a_flag_overrides_its_preset():
    graph, truth = planted(preset="sbm-4", avg_degree=10.0)
    assert (graph.edges, truth.k) == (10_000, 4)


@given(st.integers(1, 6), st.integers(0, 60), st.floats(0, 1), st.floats(0, 1), st.integers(0, 9))
def test_any_small_request_gives_a_simple_graph(k, extra, mixing, overlap, seed):
    options = GenerateOptions(k, 2 * k + extra, mixing=mixing, overlap=overlap * (k > 1), seed=seed)
    graph, truth = generate(options)
    dense = graph.adjacency.toarray()
    assert graph.adjacency.has_canonical_format
    assert graph.edges == options.edges == dense.sum() / 2
    assert (dense == dense.T).all() and not dense.diagonal().any()
    assert truth.k == k and (np.diff(truth.sizes) <= 0).all()
    assert truth.matrix.nnz == graph.nodes + round(options.overlap * graph.nodes)


@pytest.mark.parametrize("mixing", [0.0, 0.3, 0.8])
@pytest.mark.parametrize("degree", [10.0, 48.0])
def test_degree_and_mixing_are_as_asked(degree, mixing):
    graph, truth = planted(k=20, avg_degree=degree, mixing=mixing)
    assert graph.adjacency.nnz == degree * 2000
    assert share_between(graph, truth) == pytest.approx(mixing * 19 / 20, abs=0.02)


@pytest.mark.parametrize("exponent", [2.5, 3.5])
def test_degrees_follow_the_power_law(exponent):
    graph, _ = planted(nodes=20_000, k=2, avg_degree=40.0, degree_exponent=exponent, feature_dim=0)
    tail = np.sort(np.diff(graph.adjacency.indptr))[-1000:]
    assert 1 + 1 / np.log(tail / tail[0]).mean() == pytest.approx(exponent, abs=0.25)


def test_the_default_graph_shows_its_communities_and_its_ids_do_not():
    graph, truth = planted()
    votes = (graph.adjacency @ truth.matrix).toarray()
    assert nmi(votes.argmax(axis=1), truth.labels) > 0.995
    assert nmi(np.arange(2000) // 125, truth.labels) < 0.05


def test_features_are_gaussian_by_community_and_averaged_in_overlaps():
    graph, truth = planted(k=2, nodes=9000, avg_degree=1.0, overlap=1 / 3, feature_dim=8)
    kind = truth.matrix @ np.array([1, 2])
    a, b, both = (graph.features.matrix[kind == i] for i in (1, 2, 3))
    assert np.abs(a.mean(0) - b.mean(0)).max() > 1
    assert both.mean(0) == pytest.approx((a.mean(0) + b.mean(0)) / 2, abs=0.1)
    assert both.var(0) == pytest.approx((a.var(0) + b.var(0)) / 4, rel=0.15)


def test_the_seed_alone_decides_the_edges():
    first, bare, other = (planted(**o)[0].adjacency for o in ({}, {"feature_dim": 0}, {"seed": 1}))
    assert (first != bare).nnz == 0
    assert (first != other).nnz > 0


def test_drawing_and_listing_pairs_give_the_same_degrees(monkeypatch):
    weight = np.tile([1, 3], 300)
    propensity = sparse.csc_array((weight, (np.arange(600), np.arange(600) // 400)))
    degrees = []
    for threshold in (0, 1):
        monkeypatch.setattr(pairs, "_SPARSE_BELOW", threshold)
        keys = pairs.add_pairs(np.empty(0, np.int64), 20_000, propensity, np.random.default_rng(0))
        degree = np.bincount(np.concatenate(np.divmod(keys, 600)))
        degrees.append([degree[:400:2].mean(), degree[1:400:2].mean(), degree[401::2].mean()])
    assert degrees[0] == pytest.approx(degrees[1], rel=0.04)


def test_a_complete_graph():
    assert planted(nodes=30, k=2, avg_degree=29.0, mixing=0.6)[0].edges == 435


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"k": 1001}, "at least 2002 nodes"),
        ({"k": 1, "overlap": 0.1}, "two communities"),
        ({"avg_degree": 2000.0}, "at most 1999"),
        ({"avg_degree": 1e-6}, "no edge"),
        ({"k": 200, "avg_degree": 48.0}, "do not fit"),
        ({"nodes": 2 * 10**9, "avg_degree": 1e4}, "GB"),
        ({"preset": "sbm-5"}, "one of sbm-4"),
    ],
)
def test_impossible_requests_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        planted(**given)
