"""Columns of free text, and columns that only describe."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sbmcd import CommunityDetector, read_graph, score
from sbmcd.errors import InputError
from sbmcd.preprocess.words import bag, is_text, vocabulary

TOPICS = np.arange(120) % 3
WORDS = [[f"{topic}{letter}" for letter in "abcdefghijkl"] for topic in ("sea", "звезда", "चाय")]
RING = [(node, (node + 1) % 120) for node in range(120)]


def papers(seed=0):
    rng = np.random.default_rng(seed)
    titles = [f"The {' '.join(rng.choice(WORDS[topic], 6))}." for topic in TOPICS]
    return pd.DataFrame({"id": range(120), "about": titles})


def test_words_are_parted_and_folded_in_any_script():
    cells = [
        "Café, CAFÉ; straße 42 x",
        "cafe\u0301 STRASSE/हिन्दी",
        None,
        "हिन्दी 42 x once",
        "",
        "é",
    ]
    words = vocabulary(column := pa.array(cells))
    assert words == ["café", "strasse", "हिन्दी"]
    expected = [[2, 1, 0], [1, 1, 1], [0, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert bag(column, words).toarray().tolist() == expected
    assert bag(pa.array([None, None], pa.string()), words).nnz == 0


def test_names_and_long_categories_are_not_text():
    assert not is_text("name", pa.array([f"Ann B. Lee{i}" for i in range(20)]))
    assert not is_text("title", pa.array(["Head of the sales team", "Chair of the board"] * 10))
    assert is_text("title", pa.array([f"Alien part{i}" for i in range(20)]))


def test_text_groups_and_names_the_nodes_and_is_kept_in_the_model(tmp_path):
    detector = CommunityDetector(epochs=0).fit(None, papers())
    assert score(detector.labels_, TOPICS)["ari"] == 1
    for profile in detector.summary_["communities"]:
        topic = TOPICS[detector.labels_ == profile["community"]][0]
        assert len(profile["words"]) == 6 and set(profile["words"]) <= set(WORDS[topic])
    detector.save_report(tmp_path / "report.html")
    assert ", ".join(profile["words"]) in (tmp_path / "report.html").read_text()
    detector.save(tmp_path / "model")
    others = papers(1).assign(id=range(200, 320), about=lambda frame: frame.about + " unheard")
    loaded = CommunityDetector.load(tmp_path / "model")
    assert (loaded.predict(None, others) == detector.labels_).all()


def test_flags_say_what_a_column_is():
    short = papers().assign(about=[WORDS[topic][0] for topic in TOPICS])
    assert len(read_graph(RING, short, text_columns="about").features.words) == 3
    assert not read_graph(RING, papers(), categorical="about").features.words


def test_described_columns_shape_nothing():
    cliques = [(u, v) for u in range(120) for v in range(u) if TOPICS[u] == TOPICS[v]][::3]
    table = papers().assign(floor=TOPICS * 10.0, decoy=np.arange(120) // 60)
    bare = CommunityDetector(epochs=0).fit(cliques)
    detector = CommunityDetector(epochs=0).fit(cliques, table, describe="about,floor,decoy")
    assert (detector.confidence_ == bare.confidence_).all()
    assert (detector.predict(cliques) == bare.labels_).all()
    profile = detector.summary_["communities"][detector.labels_[0]]
    assert [(trait["name"], trait["mean"]) for trait in profile["features"]] == [("floor", 0)]
    assert profile["words"] and set(profile["words"]) <= set(WORDS[0])
    with pytest.raises(InputError, match="--features"):
        read_graph(RING, describe="about")
