"""Nested levels, and other answers taken from them."""

import json
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from sbmcd import CommunityDetector
from tests.graphs import blocks

GROUPS = np.arange(20) // 5
ADJACENCY, FINE = blocks(0.004 + 0.05 * (GROUPS[:, None] == GROUPS) + 0.5 * np.eye(20), size=20)
COARSE = FINE // 5


def fitted(graph=ADJACENCY, features=None, **given):
    return CommunityDetector(threads=1, epochs=5, **given).fit(graph, features)


def is_nested(levels):
    return all(len({*zip(a, b, strict=True)}) == len(set(b)) for a, b in pairwise(levels.T))


@pytest.mark.parametrize("with_features", [False, True])
def test_four_groups_of_five_have_both_levels(with_features):
    features = np.random.default_rng(0).normal(3 * np.eye(4, 8)[COARSE])
    found = fitted(features=features if with_features else None, hierarchy=True)
    levels = found.levels_.T
    assert len(levels) == 2 and any((level == found.labels_).all() for level in levels)
    assert [*map(adjusted_rand_score, levels, [COARSE, FINE], strict=True)] == [1, 1]


@pytest.mark.parametrize("level", [1, 2])
def test_a_saved_model_gives_the_levels_of_new_nodes(level, tmp_path):
    graph = nx.from_scipy_sparse_array(ADJACENCY)
    found = fitted(graph.subgraph(n for n in graph if n % 10), hierarchy=True, level=level)
    found.save(tmp_path / "model")
    loaded = CommunityDetector.load(tmp_path / "model")
    levels = loaded.predict_levels(graph)
    assert (levels[found.nodes_] == found.levels_).all()
    assert adjusted_rand_score(levels[:, 1], FINE) == 1 and is_nested(levels)
    assert (loaded.predict_proba(graph).argmax(axis=1) == levels[:, level - 1]).all()
    assert loaded.n_communities_ == [4, 20][level - 1]


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 4))
def test_no_community_is_over_the_cap(seed, cap, fewest):
    parts = nx.barabasi_albert_graph(60, 3, seed), nx.star_graph(25), nx.complete_graph(20)
    fewest = min(fewest, (cap + 1) // 2)
    found = CommunityDetector(epochs=0, hierarchy=True, max_size=cap, min_size=fewest, threads=1)
    sizes = np.bincount(found.fit_predict(nx.disjoint_union_all(parts)))
    assert fewest <= sizes.min() and sizes.max() <= cap and is_nested(found.levels_)


def test_the_cap_follows_the_levels():
    assert adjusted_rand_score(fitted(level=1, max_size=50).labels_, FINE) == 1


def test_one_community_is_split_and_the_others_keep_their_numbers():
    whole = fitted(level=1).labels_
    earlier = dict(enumerate(7 - whole))
    found = CommunityDetector(epochs=0, level=1, split=5).fit(ADJACENCY, match=earlier).labels_
    chosen = 7 - whole == 5
    assert (found == 7 - whole)[~chosen].all() and set(found[chosen]) == {5, 8, 9, 10, 11}
    assert adjusted_rand_score(found[chosen], FINE[chosen]) == 1
    assert "no parts" in fitted(nx.barbell_graph(6, 0), split=1).notes_[-1]


def test_the_command_line_shows_writes_and_scores_levels(sbmcd, tmp_path):
    edges, out, truth, summary = (tmp_path / n for n in ("e.tsv", "out.csv", "t.tsv", "s.json"))
    np.savetxt(edges, np.transpose(ADJACENCY.nonzero()), "%d", "\t")
    np.savetxt(truth, list(enumerate(COARSE)), "%d", "\t")
    run = sbmcd("fit", edges, "--hierarchy", "--epochs", 0, "-o", out, "--summary", summary)
    assert "level 1, k = 4; level 2, k = 20 (the answer)" in run.err
    assert [*pd.read_csv(out)] == ["node", "community", "confidence", "level_1", "level_2"]
    assert [each["k"] for each in json.loads(summary.read_text())["levels"]] == [4, 20]
    assert json.loads(sbmcd("eval", out, truth, "--level", 1, "--json").out)["ari"] == 1
    assert "The levels are 1 to 2" in sbmcd("eval", out, truth, "--level", 3).err
    assert "have k = 4, 20" in sbmcd("fit", edges, "--level", 3, "--epochs", 0).err
    assert "level_1" not in sbmcd("fit", edges, "--level", 1, "--epochs", 0).out


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"hierarchy": True, "overlap": True}, "is for partitions"),
        ({"max_size": 5, "k": 3}, "changes the number"),
        ({"max_size": 5, "min_size": 4}, "cannot be split"),
        ({"level": 1, "preset": "paper"}, "shapes the start"),
        ({"split": 99}, "no community 99"),
    ],
)
def test_contradictions_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(**given)


def test_levels_of_communities_that_span_components():
    parts = nx.ring_of_cliques(4, 5), nx.path_graph(2), nx.path_graph(3), nx.complete_graph(4)
    with np.errstate(invalid="raise"):
        found = fitted(nx.disjoint_union_all(parts), k=3, hierarchy=True)
    assert found.n_communities_ == 3 and is_nested(found.levels_)
