import importlib
import json
from pathlib import Path

import numpy as np
import pytest

from sbmcd.config.generate import GenerateOptions
from sbmcd.synthetic.planted import generate

GRAPH, TRUTH = generate(GenerateOptions(k=3, nodes=60, mixing=0.1))


@pytest.fixture
def quality(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("quality")


def test_runs_are_shared_between_suites_and_resumed(quality, tmp_path, monkeypatch, capsys):
    (tmp_path / "g").mkdir()
    np.savetxt(tmp_path / "g/edges.tsv.gz", np.column_stack(GRAPH.adjacency.nonzero()), "%d")
    np.savetxt(tmp_path / "g/labels.tsv.gz", np.column_stack(TRUTH.matrix.nonzero()), "%d")
    (tmp_path / "g/about.json").write_text(json.dumps({"nodes": 60, "k": 3}))
    suites = {"hard": {"graphs": ["g"]}, "soft": {"graphs": ["g"], "overlap": True}}
    (tmp_path / "suites.json").write_text(json.dumps(suites))
    seeds = []
    monkeypatch.setattr(quality.peers, "leiden", lambda _, seed: seeds.append(seed) or TRUTH.labels)

    output = tmp_path / "runs.tsv"
    for count in ("1", "2"):
        quality.main([str(tmp_path), "--methods", "leiden", "--seeds", count, "-o", str(output)])
    assert seeds == [0, 1]
    assert len(quality.read_rows(output)) == 4
    assert (
        "### soft: onmi\n\n| graph | leiden |\n|---|--:|\n| g | 100.0 |" in capsys.readouterr().out
    )
