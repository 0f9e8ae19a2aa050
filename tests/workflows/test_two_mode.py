"""Two-mode graphs, from each kind of file through each command."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sbmcd import CommunityDetector, read_graph, score
from sbmcd.errors import InputError

USERS, FILMS = np.arange(60) % 3, np.arange(30) // 10
SEEN = np.random.default_rng(0).random((60, 30)) < np.where(USERS[:, None] == FILMS, 0.7, 0.02)
LOG = pd.DataFrame(np.argwhere(SEEN), columns=["user_id", "movie_id"])
TRUTH = np.append(USERS, FILMS)
SMALL = {("a", "x"): 2, ("a", "z"): 1, ("b", "y"): 3, ("c", "y"): 1}


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    return "log.csv"


def table(run):
    assert run.status == 0, run.err
    return pd.read_csv(io.StringIO(run.out), sep="\t")


def ties(graph):
    arcs, names = graph.oriented.adjacency.tocoo(), graph.names.to_pylist()
    return {(names[u], names[v]): w for u, v, w in zip(*arcs.coords, arcs.data, strict=True)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", ",x,y,z\na,2,0,1\nb,0,3,\nc,0,1,0\n"),
        ("a.net", "*Vertices 6 3\n1 a\n2 b\n3 c\n4 x\n5 y\n6 z\n*Matrix\n2 0 1\n0 3 0\n0 1 0\n"),
        ("a.net", "*Vertices 6 3\n1 a\n2 b\n3 c\n4 x\n5 y\n6 z\n*Edges\n4 1 2\n1 6\n2 5 3\n3 5\n"),
        ("out.a", "% bip posweighted\na x 2\na z 1\nb y 3\nc y 1\n"),
    ],
)
def test_files_that_are_two_mode_by_themselves(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    assert ties(read_graph(path)) == SMALL


@pytest.mark.parametrize(
    ("last", "cause"), [("Total,2,5,2", "'Total' looks like totals"), ("e,some,0,1", "line 6")]
)
def test_a_damaged_incidence_table_is_refused(tmp_path, last, cause):
    (path := tmp_path / "a.csv").write_text(f",x,y,z\na,2,0,1\nb,0,3,0\nc,0,1,0\nd,0,1,1\n{last}\n")
    with pytest.raises(InputError, match=cause):
        read_graph(path)


def test_matrices_and_graph_objects():
    expected = {(str(u), str(v)): 1 for u, v in LOG.to_numpy()}
    assert ties(read_graph(SEEN)) == ties(read_graph(sparse.csr_array(SEEN))) == expected
    assert ties(read_graph(np.eye(4), two_mode=True)) == {(str(i), str(i)): 1 for i in range(4)}
    assert read_graph(nx.davis_southern_women_graph(), two_mode=True).second.sum() == 14
    with pytest.raises(InputError, match="lies within one side"):
        read_graph(nx.complete_graph(3), two_mode=True)
    with pytest.raises(InputError, match="give it to --features"):
        read_graph(np.random.default_rng(0).normal(size=(9, 5)))


def test_only_a_header_of_two_kinds_with_shared_ids_is_stopped():
    with pytest.raises(InputError, match=r"--two-mode.*--no-two-mode"):
        read_graph(LOG)
    assert read_graph(LOG, two_mode=False).nodes == 60
    assert read_graph(LOG + np.array([0, 100])).sides is None
    for names in (["follower_id", "followee_id"], ["author", "reviewer"], ["user_id", "friend_id"]):
        assert read_graph(LOG.set_axis(names, axis=1)).nodes == 60


def test_every_command_knows_the_sides(sbmcd, log, tmp_path):
    files = ["--save-model", "m", "--summary", "s.json", "--report", "r.html", "-o", "found.csv"]
    assert sbmcd("fit", log, "--two-mode", *files).status == 0
    found = pd.read_csv("found.csv")
    assert found.node.tolist() == [*range(60), *range(30)]
    assert found.side.tolist() == ["user_id"] * 60 + ["movie_id"] * 30
    assert score(found.community.to_numpy(), TRUTH)["ari"] == 1
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (summary["edges"], summary["directed"]) == (len(LOG), False)
    sides = summary["communities"][0]["sides"]
    assert {name: side["size"] for name, side in sides.items()} == {"user_id": 20, "movie_id": 10}
    assert "20 user_id: " in (tmp_path / "r.html").read_text()
    assert table(sbmcd("predict", "m", log)).equals(found)
    swapped = sbmcd("predict", "m", log, "--source", "movie_id", "--target", "user_id")
    assert "the other way round" in swapped.err

    pd.DataFrame({"movie_id": range(30), "genre": FILMS}).to_csv("films.csv", index=False)
    found[::-1].to_csv("reversed.csv", index=False)
    for truth, count in (("films.csv", 30), ("reversed.csv", 90)):
        scores = json.loads(sbmcd("eval", "found.csv", truth, "--json").out)
        assert (scores["ari"], scores["nodes_scored"]) == (1, count)
    null = np.outer(SEEN.sum(1), SEEN.sum(0)) / SEEN.sum()
    barber = (SEEN - null)[USERS[:, None] == FILMS].sum() / SEEN.sum()
    scores = json.loads(sbmcd("eval", "reversed.csv", "--edges", log, "--json").out)
    assert scores["modularity"] == pytest.approx(barber)

    missing = table(sbmcd("links", "m", log, "--missing", 5000))
    assert set(zip(missing.source, missing.target, strict=True)) == {
        *map(tuple, np.argwhere(~SEEN))
    }
    assert USERS[missing.source[0]] == FILMS[missing.target[0]]
    (tmp_path / "pairs.csv").write_text("movie_id,user_id\n0,0\n0,58\n")
    alike, unlike = table(sbmcd("links", "m", log, "--pairs", "pairs.csv")).score
    assert alike > 5 * unlike > 0
    assert "two sides share ids" in sbmcd("fit", log, "--two-mode", "-o", "a.gexf").err


def test_general_blocks_keep_to_one_side():
    detector = CommunityDetector(structure="general", epochs=0).fit(LOG, two_mode=True)
    assert detector.nodes_[60] == ("movie_id", 0)
    assert score(detector.labels_, np.append(USERS, 3 + FILMS))["ari"] == 1
    assert score(detector.communities_, graph=LOG, two_mode=True)["nodes_scored"] == 90
    for profile in detector.summary_["communities"]:
        assert len(profile["sides"]) == 1 and len(profile["central_nodes"]) == 5
        assert profile["linked_to"][0]["share"] > 0.8


@pytest.mark.parametrize(
    ("asked", "k"), [({"k": 3}, 3), ({"k": 6}, 6), ({"max_k": 4}, 4), ({"min_size": 15}, 4)]
)
def test_they_do_so_at_any_number_or_size(asked, k):
    detector = CommunityDetector(structure="general", epochs=0, **asked).fit(LOG, two_mode=True)
    assert [len(profile["sides"]) for profile in detector.summary_["communities"]] == [1] * k


def test_a_side_that_is_too_small_for_a_block_is_refused():
    with pytest.raises(InputError, match="One side has only 30 nodes"):
        CommunityDetector(structure="general", min_size=35).fit(LOG, two_mode=True)


@pytest.mark.parametrize("width", [1, 20])
def test_each_side_may_have_a_table(width):
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame(rng.normal(mean, 1, (count, width)))
        .add_prefix("x")
        .assign(kind=rng.choice([f"{name} a", f"{name} b"], count))
        .rename_axis(name)
        for name, count, mean in (("movie_id", 30, 50), ("user_id", 60, 0))
    ]
    detector = CommunityDetector(epochs=0).fit(LOG, tables, two_mode=True)
    assert score(detector.labels_, TRUTH)["ari"] == 1
    with pytest.raises(InputError, match="Name its column of ids user_id or movie_id"):
        read_graph(LOG, tables[0].rename_axis("id"), two_mode=True)
