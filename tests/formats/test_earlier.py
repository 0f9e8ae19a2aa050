"""An earlier output, or a file of labels, beside the graph that it is about."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from sbmcd import CommunityDetector, read_graph, score
from sbmcd.config.reading import Layout, ReadOptions, TruthOptions
from sbmcd.core.assignment import Assignment
from sbmcd.core.membership import one_hot
from sbmcd.formats.assignments import write_assignments
from sbmcd.formats.labels import read_known, read_labels, read_truth
from sbmcd.formats.source import open_source

KINDS = ["tsv", "csv", "json", "parquet", "xlsx", "graphml", "gexf"]
CYRILLIC = ["Юля", "Яша", "Лёша", "Женя"]


def write(path, ids, **further):
    """Two pairs of nodes, each a community."""
    graph = read_graph([ids[:2], ids[2:]])
    labels = np.array([ids.index(id) // 2 for id in graph.ids.to_pylist()])
    matrix = one_hot(labels, values=np.full(4, 0.875))
    write_assignments(Assignment(graph.ids, matrix, matrix, np.arange(2), **further), graph, path)
    return graph


@pytest.mark.parametrize("kind", ["tsv", "csv"])
@pytest.mark.parametrize("levels", [None, np.zeros((4, 2), int)])
@pytest.mark.parametrize("groups", [None, ("=x", "")])
def test_ids_come_back_whatever_the_further_columns(files, kind, levels, groups):
    path = files.path(f"out.{kind}")
    graph = write(path, ["@u0", "# a", "b", "c"], levels=levels, groups=groups)
    assert read_labels(path).ids == graph.ids


@pytest.mark.parametrize("kind", KINDS)
def test_own_output_is_read_right_beside_other_conventions(files, kind):
    graph = write(path := files.path(f"out.{kind}"), CYRILLIC)
    reading = ReadOptions(text_encoding="cp1251", decimal="comma", comment="Я")
    found = read_truth(path, TruthOptions(), reading)
    assert found.ids == graph.ids and set(found.matrix.data) == {0.875}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("groups", "names", "known"), [(("red", ""), ["red"], 2), (None, ["0", "1"], 4)]
)
def test_an_earlier_output_gives_its_labels_as_known(files, kind, groups, names, known):
    graph = write(path := files.path(f"out.{kind}"), list("abcd"), groups=groups)
    members, found = read_known(open_source(path, Layout()), graph).by_name()
    assert (found.to_pylist(), members.matrix.nnz) == (names, known)


@pytest.mark.parametrize(("ends", "rows"), [("", ".0"), (".0", "")])
def test_whole_floats_and_integers_join_everywhere(files, sbmcd, ends, rows):
    edges = files.path("e.csv", f"from,to\n0{ends},1{ends}\n2{ends},3{ends}\n")
    table = files.path("t.csv", "id,x\n" + "".join(f"{n}{rows},{n // 2}\n" for n in range(4)))
    graph = read_graph(edges, table)
    assert graph.ids.to_pylist() == [f"{n}{ends}" for n in range(4)]
    assert graph.features.matrix.ravel().tolist() == [0, 0, 1, 1]
    assert score(table, graph=edges)["modularity"] == 0.5
    assert score({f"{n}{ends}": n // 2 for n in range(4)}, table)["nmi"] == 1
    assert "known nodes: 4" in sbmcd("fit", edges, "--known", table, "--dry-run").err
    assert sbmcd("fit", edges, "--update", table, "--dry-run").status == 0


def test_two_spellings_among_text_ids_stay_two_nodes(files):
    graph = read_graph([("a", "1"), ("a", "1.0")], files.path("t.csv", "id,x\n1.0,5\na,6\n"))
    assert graph.features.absent.to_pylist() == ["1"]


@pytest.mark.parametrize("header", ["node,community", "node,community,confidence"])
def test_labels_share_the_edges_encoding_and_comments(files, sbmcd, header):
    edges = files.path("e.csv", "from,to\n{},{}\n{},{}\n".format(*CYRILLIC).encode("cp1251"))
    rest = ",1" * (header.count(",") - 1)
    rows = [header, *(f"{id},{at // 2}{rest}" for at, id in enumerate(CYRILLIC))]
    labels = files.path("l.csv", "\n".join(rows + ["! checked"] * (not rest)).encode("cp1251"))
    for guide in ("known", "update", "match"):
        detector = CommunityDetector(epochs=0, threads=1)
        detector.fit(edges, text_encoding="cp1251", comment="!", **{guide: labels})
        assert detector.communities_ == [{*CYRILLIC[:2]}, {*CYRILLIC[2:]}]
    flags = "--text-encoding", "cp1251", "--comment", "!"
    assert "known nodes: 4" in sbmcd("fit", edges, "--known", labels, *flags, "--dry-run").err
    assert (
        json.loads(sbmcd("eval", labels, "--edges", edges, *flags, "--json").out)["modularity"]
        == 0.5
    )


def test_two_sided_communities_are_scored_alike_from_python(files, sbmcd):
    edges = files.path("e.csv", "a,b\n1,1\n1,2\n2,1\n3,3\n4,3\n")
    sbmcd("fit", edges, "--two-mode", "--epochs", 0, "-o", found := files.path("found.tsv"))
    expected = json.loads(sbmcd("eval", found, "--edges", edges, "--json").out)
    detector = CommunityDetector(epochs=0, threads=1).fit(edges, two_mode=True)
    assert score(found, graph=edges) == score(detector.communities_, graph=edges) == expected


@pytest.mark.parametrize("flag", ["--update", "--match"])
def test_a_model_without_its_answer_cannot_follow_a_pipe(sbmcd, monkeypatch, flag):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"0 1\n1 2\n")))
    run = sbmcd("fit", "-", flag, Path(__file__).parents[1] / "models/v1-edges.sbmcd")
    assert run.status == 2 and "read twice" in run.err
