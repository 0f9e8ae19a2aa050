import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from sbmcd.config.generate import GenerateOptions
from sbmcd.config.reading import ReadOptions
from sbmcd.formats.labels import read_labels
from sbmcd.synthetic.planted import generate
from sbmcd.workflows.load import load_graph

SMALL = ("--k", 3, "--nodes", 60, "--overlap", 0.2)
SAMPLES = Path(__file__).parents[2] / "sample_graphs"


def test_the_files_read_back_as_the_generated_graph(sbmcd, tmp_path):
    folder = tmp_path / "new" / "g"
    assert sbmcd("generate", *SMALL, "-o", folder).status == 0
    graph, truth = generate(GenerateOptions(k=3, nodes=60, overlap=0.2))

    read = load_graph(str(folder / "edges.tsv"), str(folder / "features.tsv"), ReadOptions())
    order = np.array(read.ids.to_pylist(), int)
    assert (read.adjacency != graph.adjacency[order][:, order]).nnz == 0
    assert read.features.matrix == pytest.approx(graph.features.matrix[order])
    assert sorted(read_labels(str(folder / "labels.tsv")).sizes) == sorted(truth.sizes)
    parameters = json.loads((folder / "parameters.json").read_text())
    assert (parameters["k"], parameters["avg_degree"]) == (3, graph.edges / 30)
    assert sbmcd("generate", *SMALL).out == (folder / "edges.tsv").read_text()


def test_a_generated_folder_is_replaced_whole(sbmcd, tmp_path):
    sbmcd("generate", *SMALL, "-o", tmp_path)
    assert sbmcd("generate", *SMALL, "--feature-dim", 0, "-o", tmp_path).status == 0
    assert {p.name for p in tmp_path.iterdir()} == {"edges.tsv", "labels.tsv", "parameters.json"}


@pytest.mark.parametrize("target", [".", "edges.tsv", "edges.tsv/g"])
def test_other_files_are_never_replaced(sbmcd, tmp_path, target):
    (tmp_path / "edges.tsv").write_text("mine")
    run = sbmcd("generate", *SMALL, "-o", tmp_path / target)
    assert run.status == 2 and "edges.tsv" in run.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_refusal_writes_nothing_and_its_remedy_works(sbmcd, tmp_path):
    run = sbmcd("generate", "--k", 200, "--avg-degree", 48, "-o", tmp_path / "g")
    assert run.status == 2 and not (tmp_path / "g").exists()
    remedy = run.err.split("Use ")[1].split()[:2]
    assert sbmcd("generate", "--k", 200, *remedy).status == 0


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "sbmcd", "generate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"source\ttarget\n"
        process.stdout.close()
        assert process.stderr.read() == b"Generated 2,000 nodes and 48,000 edges with k = 16.\n"
    assert process.returncode == 0


def test_the_karate_sample_is_networkx_s():
    read = load_graph(str(SAMPLES / "karate" / "edges.tsv"), None, ReadOptions())
    order = [int(node) for node in read.ids.to_pylist()]
    expected = nx.to_numpy_array(nx.karate_club_graph(), order, weight=None)
    assert (read.adjacency.toarray() == expected).all()
