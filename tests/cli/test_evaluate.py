import json
import subprocess
import sys

import pytest

FILES = {
    "found.tsv": "node\tcommunity\tconfidence\n"
    "a\t0\t1\nb\t0\t1\nc\t0\t1\nd\t1\t1\ne\t1\t1\nf\t1\t1\n",
    "truth.csv": "node,side,mix\nf,R,x\ne,R,y\nd,R,x\nc,L,y\nb,L,x\na,L,y\n",
    "partial.tsv": "node\tcommunity\na\t0\nb\t0\nd\t1\ne\t1\nz\t1\n",
    "unplaced.tsv": "node\tcommunity\na\t0\nb\t0\nc\t0\nd\t-1\ne\t-1\nf\t-1\n",
    "cover.tsv": "node\tcommunity\na\t0\nb\t0\nc\t0\nc\t1\nd\t1\ne\t1\n",
    "edges.tsv": "source\ttarget\na\tb\nb\tc\na\tc\nc\td\nd\te\ne\tf\nd\tf\n",
    "other.tsv": "node\tcommunity\n1\t0\n2\t1\n",
    "lines.txt": "a b c\nc d e\n",
    "empty.tsv": "",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


@pytest.fixture
def scores(sbmcd):
    return lambda *arguments: json.loads(sbmcd("eval", *arguments, "--json").out)


def test_nodes_are_joined_by_id(scores):
    assert scores("found.tsv", "truth.csv", "--truth-column", "side") == {
        **{"nmi": 1, "ami": 1, "ari": 1, "pairwise_f1": 1},
        **{"k_found": 2, "k_true": 2, "nodes_scored": 6},
    }
    mixed = scores("found.tsv", "truth.csv", "--truth-column", "mix")
    assert mixed["pairwise_f1"] == pytest.approx(1 / 3)


def test_flags_override_the_layout_of_the_truth(scores, sbmcd, tmp_path):
    text = "1 2 3\nx:y\na:Щ\nb:Щ\nc:Щ\nd:Ю\ne:Ю\nf:Ю\n"
    (tmp_path / "odd.txt").write_bytes(text.encode("cp1251"))
    flags = "--truth-separator", ":", "--truth-skip-rows", 1, "--text-encoding", "cp1251"
    found = scores("found.tsv", "odd.txt", *flags, "--truth-header")
    assert (found["nmi"], found["k_true"]) == (1, 2)
    assert scores("found.tsv", "odd.txt", *flags, "--no-truth-header")["k_true"] == 3
    assert "Rename one of: side, mix" in sbmcd("eval", "truth.csv", "found.tsv").err


def test_partitions_are_scored_on_the_labelled_nodes(sbmcd):
    run = sbmcd("eval", "found.tsv", "partial.tsv")
    lines = [" ".join(line.split()) for line in run.out.splitlines()]
    assert {"Nodes scored 4", "NMI 1.0000"} <= set(lines)
    assert "1 of its nodes" in run.err and "2 of the found nodes" in run.err


def test_unplaced_nodes_are_a_group_in_partitions_and_none_in_covers(scores):
    partition = scores("unplaced.tsv", "found.tsv")
    assert (partition["nmi"], partition["k_found"]) == (1, 1)
    assert scores("unplaced.tsv", "found.tsv", "--overlap")["pairwise_f1"] == pytest.approx(2 / 3)


def test_covers_are_scored_on_all_found_nodes_unless_limited(scores):
    everyone = scores("found.tsv", "cover.tsv")
    assert set(everyone) == {"onmi", "omega", "pairwise_f1", "k_found", "k_true", "nodes_scored"}
    assert (everyone["nodes_scored"], everyone["pairwise_f1"]) == (6, pytest.approx(2 / 3))
    limited = scores("found.tsv", "cover.tsv", "--labelled-only")
    assert (limited["nodes_scored"], limited["pairwise_f1"]) == (5, pytest.approx(0.8))


def test_a_community_on_each_line(scores):
    assert scores("found.tsv", "lines.txt", "--per-line") == scores("found.tsv", "cover.tsv")


@pytest.mark.parametrize("found", ["found.tsv", "unplaced.tsv"])
def test_edges_need_no_truth(scores, found):
    result = scores(found, "--edges", "edges.tsv")
    assert result["modularity"] == pytest.approx(6 / 7 - 1 / 2)
    assert result["conductance"] == pytest.approx(1 / 7)
    terms = result["description_length_terms"]
    assert result["description_length"] == pytest.approx(sum(terms.values()))


def test_direction_counts_when_asked(scores):
    result = scores("found.tsv", "--edges", "edges.tsv", "--directed")
    assert result["modularity"] == pytest.approx(6 / 7 - 24 / 49)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("found.tsv", "Nothing to score"),
        ("found.tsv missing.tsv", "missing.tsv"),
        ("empty.tsv found.tsv", "empty.tsv"),
        ("found.tsv other.tsv", "no node id in common"),
        ("other.tsv --edges edges.tsv", "no node id in common"),
        ("found.tsv truth.csv --truth-column age", "age"),
        ("found.tsv --edges edges.tsv --truth-column age", "needs a TRUTH"),
        ("- -", "standard input"),
    ],
)
def test_bad_input_names_its_cause(sbmcd, arguments, cause):
    run = sbmcd("eval", *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


@pytest.mark.parametrize("arguments", ["eval - cover.tsv --edges edges.tsv", "generate -o g"])
def test_heavy_libraries_stay_unloaded(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sbmcd", *arguments.split()]
    run = subprocess.run(
        command, input=FILES["found.tsv"], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "sklearn", "numba"}
