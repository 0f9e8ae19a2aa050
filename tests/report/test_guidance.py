"""How stability, levels, known labels and changes are shown."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sbmcd.cli.recap import recap
from sbmcd.config.fit import Settings
from sbmcd.report.files import notebook_html, write_communities
from sbmcd.report.page import render_page
from sbmcd.report.scene import lay_out
from tests.report.pages import facts_of, parse, ring_of_cliques, rows

GUIDANCE = {
    "stability": 0.91,
    "stable": True,
    "levels": [{"level": n, "k": k, "is_answer": n == 2} for n, k in ((1, 2), (2, 8), (3, 32))],
    "known": {
        "nodes": 300,
        "groups": 2,
        "contradicted": [
            {"node": f"n{i}\x1b", "label": "<b>red", "suggested": "blue" if i else None}
            for i in range(250)
        ],
    },
    "changes": {"kept": 300, "moved": 15, "new_nodes": 5, "gone_nodes": 2, "born": [7]}
    | {"ended": [{"community": 9, "went_to": [1, 2]}]}
    | {"split": [{"community": 0, "into": [0, 6]}], "merged": [{"community": 3, "from": [3, 8]}]},
}


@pytest.fixture(scope="module")
def guided():
    graph, result = ring_of_cliques()
    result = replace(result, membership=replace(result.membership, groups=("=red", *[""] * 7)))
    facts = facts_of(graph, result) | GUIDANCE
    for profile in facts["communities"]:
        profile["stability"] = 0.75
    return graph, result, facts


def test_the_terminal(guided):
    text = recap(guided[2])
    assert "The edges support" in text and "Stability: 0.91" in text
    assert "level 1, k = 2; level 2, k = 8 (the answer); level 3, k = 32." in text
    assert "contradict 250 of" in text and text.count("is labelled") == 3
    assert "n0\\x1b is labelled <b>red, but fits a new community." in text
    assert "300 nodes stayed and 15 moved; 5 came and 2 went." in text
    assert "Community 7 born; community 9 ended; community 0 split; community 3 merged." in text
    assert ["0.75", "=red"] in [line.split()[-2:] for line in text.splitlines()]
    assert "Stability" not in recap(guided[2] | {"stability": None, "stable": None})


def test_unstable_borders_are_not_called_supported(guided):
    text = recap(guided[2] | {"stability": 0.42, "stable": False})
    assert "support" not in text and "borders are arbitrary" in text and "0.42" in text


def test_the_page_and_the_notebook(guided):
    graph, result, facts = guided
    page = parse(render_page(graph, result, facts, "", "", []))
    first = rows(page.find(id="communities"))[0]
    assert (first[0], first[4]) == ("0 =red", "0.75")
    doubted = rows(page.find(id="known"))
    assert len(doubted) == 200 and doubted[1] == ["n1\\x1b", "<b>red", "blue"]
    assert [item.text for item in page.select("#changes li")] == [
        "Community 7 was born.",
        "Community 9 ended; its nodes went to 1, 2.",
        "Community 0 split into 0, 6.",
        "Community 3 merged from 3, 8.",
    ]
    cell = parse(notebook_html(graph, result.membership, facts, "call"))
    assert rows(cell)[0][1:5] == ["=red", "40", "99%", "0.75"]
    assert not cell(["script", "svg", "style"]) and len(cell("img")) == 1


def test_levels_and_groups_reach_the_files(guided, tmp_path):
    graph, result, _ = guided
    for name in ("a.csv", "a.gexf"):
        write_communities(result.membership, graph, str(tmp_path / name), Settings())
    table = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert list(table)[3:] == ["level_1", "level_2", "level_3", "label"]
    assert table.iloc[[35, 200], 3:].to_numpy().tolist() == [[0, 0, 3, "'=red"], [1, 5, 20, ""]]
    node = nx.read_gexf(tmp_path / "a.gexf").nodes["35"]
    assert (node["label"], node["level_3"], node["known_label"]) == ("Person 35", 3, "=red")


def test_the_parts_of_every_level_lie_together(guided):
    graph, result, _ = guided
    points, levels = lay_out(graph, result.membership).points, result.membership.levels
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    means = [distances[labels[:, None] == labels].mean() for labels in levels.T]
    assert means[0] < 0.8 * distances.mean() and means[2] < 0.65 * means[1]
    assert distances[distances > 0].min() > 1 and (distances == 0).sum() == graph.nodes
