"""Models saved by a release must open in every later one. Never regenerate these files."""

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
    "v1-gin": [SAMPLES / "karate/edges.tsv"],
    "v2-edges": [SAMPLES / "overlapping/edges.tsv"],
    "v2-overlap": [HERE / "circles.tsv"],
    "v2-levels": [HERE / "circles.tsv"],
    "v2-two-mode": [HERE / "two-sided.tsv"],
    "v2-signed-text": [HERE / "signed.tsv", "--features", HERE / "notes.tsv"],
    "v2-known": [SAMPLES / "karate/edges.tsv"],
    "v2-paper": [SAMPLES / "karate/edges.tsv"],
    "v2-dglfrm": [SAMPLES / "karate/edges.tsv"],
}
GRAPHS["v2-features"] = GRAPHS["v1-features"]


def confidences(text):
    """By all the other cells of each row."""
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    return {(*row[:2], *row[3:]): float(row[2]) for row in rows}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_released_model_gives_its_answers(sbmcd, name):
    found = sbmcd("predict", HERE / f"{name}.sbmcd", *GRAPHS[name]).out
    expected = confidences((HERE / f"{name}.tsv").read_text())
    assert confidences(found) == pytest.approx(expected, abs=1e-3)
