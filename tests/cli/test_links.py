import csv
import json
from itertools import combinations

import pytest


def rows(run):
    assert run.status == 0, run.err
    header, *body = csv.reader(run.out.splitlines(), delimiter="\t")
    assert header == ["source", "target", "score"]
    return body


@pytest.fixture
def fitted(sbmcd, tmp_path):
    """Writes edges, fits them, and gives the first arguments of `links`."""

    def fit(edges, *flags):
        path, model = tmp_path / "edges.tsv", tmp_path / "model"
        path.write_text("source\ttarget\n" + "".join(f"{u}\t{v}\n" for u, v in edges), "utf-8")
        assert sbmcd("fit", path, "--save-model", model, *flags).status == 0
        return "links", model, path

    return fit


def cliques(count, size=8):
    """Each lacks the edge between its first two nodes, and one bridge joins the first two."""
    within = list(combinations(range(size), 2))[1:]
    return [(f"{c}n{u}", f"{c}n{v}") for c in range(count) for u, v in within] + [("0n2", "1n2")]


def test_communities_that_share_a_column_stay_apart(sbmcd, fitted, tmp_path):
    links = fitted(cliques(80))
    missing = rows(sbmcd(*links, "--missing", 81))
    assert {(u, v) for u, v, _ in missing[:80]} == {(f"{c}n0", f"{c}n1") for c in range(80)}
    assert float(missing[79][2]) > 0.4 and float(missing[80][2]) < 0.05
    assert rows(sbmcd(*links, "--surprising", 1))[0][:2] == ["0n2", "1n2"]

    (tmp_path / "pairs").write_text("".join(f"5n3 {c}n3\n" for c in range(6, 80)))
    assert max(float(row[2]) for row in rows(sbmcd(*links, "--pairs", tmp_path / "pairs"))) < 1e-3


@pytest.mark.parametrize("flags", [("--loss", "vgae"), ("--preset", "paper", "--epochs", 100)])
def test_other_models_find_the_bridge_and_the_gaps(sbmcd, fitted, flags):
    links = fitted(cliques(3), *flags)
    assert rows(sbmcd(*links, "--surprising", 1))[0][:2] == ["0n2", "1n2"]
    missing = rows(sbmcd(*links, "--missing", 3))
    assert {(u, v) for u, v, _ in missing} == {(f"{c}n0", f"{c}n1") for c in range(3)}


def test_pairs_keep_their_order_and_their_first_row(sbmcd, fitted, tmp_path):
    links, pairs = fitted(cliques(2)), tmp_path / "pairs"
    asked = [["1n1", "1n0"], ["0n0", "1n0"], ["0n0", "nobody"], ["1n0", "1n1"], ["0n0", "0n0"]]
    pairs.write_text("\n".join(map(",".join, asked)))
    run = sbmcd(*links, "--pairs", pairs)
    assert [row[:2] for row in rows(run)] == asked
    there, across, unknown, back, loop = (row[2] for row in rows(run))
    assert float(there) == pytest.approx(float(back)) and float(there) > 10 * float(across) > 0
    assert (unknown, loop) == ("", "0") and "'nobody'" in run.err

    pairs.write_text("source,target\nann,bob\n")
    run = sbmcd(*links, "--pairs", pairs)
    assert run.status == 2 and "'ann'" in run.err and "'0n0'" in run.err


def test_a_directed_model_tells_the_two_ways_apart(sbmcd, fitted, tmp_path):
    arcs = [(f"client{u}", f"server{v}") for u in range(12) for v in range(4)][1:]
    links = fitted(arcs, "--directed", "--structure", "general")
    assert rows(sbmcd(*links, "--missing", 1))[0][:2] == ["client0", "server0"]
    (tmp_path / "pairs").write_text("server0,client0\nclient0,server0\n")
    back, there = (float(row[2]) for row in rows(sbmcd(*links, "--pairs", tmp_path / "pairs")))
    assert there > 10 * back


def test_both_ids_are_safe_in_a_spreadsheet_and_read_back(sbmcd, fitted, tmp_path):
    links, out = fitted([("=a", "=é,b"), ("=é,b", "@c")]), tmp_path / "out.csv"
    assert sbmcd(*links, "--surprising", 5, "-o", out).status == 0
    written = list(csv.reader(out.read_text("utf-8-sig").splitlines()))[1:]
    assert sorted(row[:2] for row in written) == [["'=a", "'=é,b"], ["'=é,b", "'@c"]]
    assert rows(sbmcd(*links, "--pairs", out)) == rows(sbmcd(*links, "--surprising", 5))
    assert sbmcd(*links, "-o", tmp_path / "out.json").status == 0
    assert [row["target"] for row in json.loads((tmp_path / "out.json").read_text())] == ["@c"]


def test_bad_requests_are_refused(sbmcd, fitted, tmp_path):
    links = fitted(cliques(2))
    before = links[2].read_bytes()
    for flags, reason in [
        (("--missing", 3, "--surprising", 3), "only one"),
        (("--missing", 0), "at least 1"),
        (("-o", links[2]), "also an input"),
        (("-o", tmp_path / "out.graphml"), "a table"),
        (("--directed",), "undirected graphs"),
    ]:
        run = sbmcd(*links, *flags)
        assert run.status == 2 and reason in run.err
    assert links[2].read_bytes() == before
