"""Models saved by a release must open in every later one. Never regenerate these files."""

import csv
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SAMPLES = HERE.parents[1] / "sample_graphs"
GRAPHS = {
    "v1-edges": [SAMPLES / "overlapping/edges.tsv"],
    "v1-features": [
        SAMPLES / "attributed/edges.tsv",
        "--features",
        SAMPLES / "attributed/features.tsv",
    ],
    "v1-features-only": ["--features", SAMPLES / "attributed/features.tsv"],
    "v1-general": [HERE / "two-sided.tsv"],
    "v1-overlap": [HERE / "circles.tsv"],
    "v1-paper": [SAMPLES / "karate/edges.tsv"],
    "v1-dglfrm": [SAMPLES / "karate/edges.tsv"],
}


def confidences(text):
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    return {(row["node"], row["community"]): float(row["confidence"]) for row in rows}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_released_model_gives_its_answers(sbmcd, name):
    found = sbmcd("predict", HERE / f"{name}.sbmcd", *GRAPHS[name]).out
    expected = confidences((HERE / f"{name}.tsv").read_text())
    assert confidences(found) == pytest.approx(expected, abs=1e-3)
