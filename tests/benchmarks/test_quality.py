import importlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sbmcd import generate

PLANTED = generate(k=3, nodes=90, mixing=0.1)
SUITES = {
    "hard": {},
    "soft": {"flags": ["--overlap"], "judge": "cover"},
    "levels": {"flags": ["--hierarchy"], "judge": "levels"},
    "known": {"features": "features.npz", "judge": "known"},
}


@pytest.fixture
def quality(monkeypatch, tmp_path):
    (tmp_path / "g").mkdir()
    np.savetxt(tmp_path / "g/edges.tsv.gz", np.transpose(PLANTED.adjacency.nonzero()), "%d", "\t")
    np.savetxt(tmp_path / "g/labels.tsv.gz", [*enumerate(PLANTED.labels)], "%d", "\t")
    sparse.save_npz(tmp_path / "g/features.npz", sparse.csr_array(PLANTED.features))
    (tmp_path / "g/about.json").write_text(json.dumps({"nodes": 90, "k": 3}))
    suites = {name: suite | {"graphs": ["g"]} for name, suite in SUITES.items()}
    (tmp_path / "suites.json").write_text(json.dumps(suites))
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("quality")


def test_each_judge_gives_a_right_answer_full_marks(quality, tmp_path):
    quality.main([str(tmp_path), "-o", str(tmp_path / "runs.tsv"), "--", "--epochs", "0"])
    runs = pd.read_csv(tmp_path / "runs.tsv", sep="\t")
    assert dict(zip(runs.suite, runs.score, strict=True)) == dict.fromkeys(SUITES, 100)


def test_runs_are_resumed(quality, tmp_path, monkeypatch, capsys):
    seeds = []
    monkeypatch.setitem(quality.PEERS, "leiden", lambda _, s: seeds.append(s) or np.arange(90) % 3)
    for count in "12":
        words = tmp_path, "hard", "--methods", "leiden", "--seeds", count, "-o", tmp_path / "runs"
        quality.main([*map(str, words)])
    assert seeds == [0, 1] and abs(float(capsys.readouterr().out.split()[-1])) < 5
