import base64
import itertools
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from sbmcd import generate, read_graph
from sbmcd.report import drawing, style
from sbmcd.report.layout import disc_layout, surround
from sbmcd.report.page import render_page
from sbmcd.workflows.summary import summarize
from tests.report.pages import facts_of, page_of, parse, result_of, ring_of_cliques, rows

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
KARATE = SAMPLES / "karate" / "edges.tsv"
QUICK = "--epochs", 2, "--threads", 1
ODD = ["<script>1</script>", "</td><b>", "$\\frac$", "{{ 7*7 }}", "東京", "a&amp;b"]


def drawn_text(page, name):
    svg = base64.b64decode(page.select_one(f"#{name} img")["src"].split(",")[1])
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.fixture
def odd_report(sbmcd, tmp_path):
    groups = [[f"{side}{name}" for name in ODD] for side in ("", "x")]
    pairs = [pair for group in groups for pair in itertools.combinations(group, 2)]
    edges, nodes, report = (tmp_path / name for name in ("<i>.tsv", "nodes.tsv", "report.html"))
    edges.write_text("source\ttarget\n" + "".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    cells = "".join(f"{id}\t{side}\n" for side, group in enumerate(groups) for id in group)
    nodes.write_text("id\t<img src=x>\n" + cells, "utf-8")
    assert sbmcd("fit", edges, "--features", nodes, "--report", report, *QUICK).status == 0
    return report


def test_the_page_the_summary_and_the_terminal_agree(sbmcd, tmp_path):
    report, summary = tmp_path / "report.html", tmp_path / "summary.json"
    files = SAMPLES / "attributed/edges.tsv", "--features", SAMPLES / "attributed/features.tsv"
    flags = "--k", 4, "--no-refine", "--seed", 3, "--report", report, "--summary", summary
    run = sbmcd("fit", *files, *flags, *QUICK)
    page, profiles = parse(report.read_bytes()), json.loads(summary.read_text())["communities"]

    assert page.h1.text == "4 communities among 300 nodes"
    figures = ["graph", "adjacency", "blocks", "confidence", "loss"]
    assert [figure["id"] for figure in page("figure")] == figures
    assert len(rows(page.find(id="bridging"))) == 10
    terminal = [line.split() for line in run.err.splitlines()]
    for row, profile in zip(rows(page.find(id="communities")), profiles, strict=True):
        numbers = [str(profile["community"]), str(profile["size"])]
        numbers += [f"{profile['inside']:.0%}", f"{profile['conductance']:.2f}"]
        assert row[:4] == [f"{numbers[0]} {profile['title']}", *numbers[1:]]
        assert row[-2] == ", ".join(profile["central_nodes"])
        assert row[-1].startswith(profile["features"][0]["name"] + ": ")
        assert numbers in [line[:4] for line in terminal]

    command = shlex.split(page.find(id="command").text)
    assert command[:2] == ["sbmcd", "fit"] and "--no-refine" in command
    assert sbmcd(*command[1:]).out == run.out


def test_users_text_stays_text(odd_report):
    page = parse(odd_report.read_text("utf-8"))
    assert not page(["i", "a", "link"]) and len(page("script")) == 2 and len(page("b")) == 1
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert page.title.text == "Communities in <i>.tsv"
    shown = {cell.text for cell in page.select("#communities bdi")}
    assert {"<img src=x>", "</td><b>", "$\\frac$", "<script>1</script>"} <= shown
    assert set(ODD) <= {text.removeprefix("x") for text in drawn_text(page, "graph")}


def test_thousands_of_communities_make_a_small_page():
    planted = generate(k=2000, nodes=12_000, avg_degree=3, mixing=0.1, feature_dim=0)
    html = page_of(read_graph(planted.adjacency), planted.labels)
    page = parse(html)
    assert len(html) < 1_500_000
    assert len(page.select("#communities tbody tr")) == 1000
    assert "The 100 largest of 2,000" in page.select_one("#graph figcaption").text
    assert {"0", "99", "and 1,984 smaller"} <= set(drawn_text(page, "graph"))


@pytest.mark.parametrize(
    ("edges", "labels", "verdict"),
    [
        ([[0, 1], [1, 0]], [0, 0], "No community structure was found."),
        (np.triu(np.ones((6, 6)), 1), [0, 1] * 3, "do not prove"),
        (np.kron(np.eye(2), np.ones((20, 20))), [0] * 20 + [1] * 20, "The edges support"),
    ],
)
def test_verdicts(edges, labels, verdict):
    page = parse(page_of(read_graph(np.array(edges)), np.array(labels)))
    assert verdict in page.find(id="verdict").text


def test_a_plot_has_the_same_bytes_each_time(sbmcd, tmp_path):
    first, second = tmp_path / "a.svg", tmp_path / "b.SVG"
    for path in (first, second):
        sbmcd("fit", KARATE, "--plot", path, "--overlap", *QUICK)
    assert first.read_bytes() == second.read_bytes()
    assert "33" in [text.text for text in ElementTree.parse(first).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--plot", "a.jpg", ".png, .svg or .pdf"),
        ("--report", "a.pdf", "Name it .html"),
        ("--report", "absent/a.html", "folder does not exist"),
        ("--memberships", "a.npy", "not among the output formats"),
    ],
)
def test_outputs_are_checked_first(sbmcd, tmp_path, flag, name, cause):
    run = sbmcd("fit", KARATE, flag, tmp_path / name, "--dry-run")
    assert run.status == 2 and cause in run.err and not list(tmp_path.iterdir())


def test_discs_do_not_overlap():
    rng = np.random.default_rng(0)
    links, radii = rng.random((60, 60)), rng.uniform(1, 20, 60)
    centres = disc_layout(links + links.T, radii)
    for a, b in itertools.combinations(range(60), 2):
        assert np.linalg.norm(centres[a] - centres[b]) > radii[a] + radii[b]


def test_control_characters_are_shown_as_escapes():
    graph = read_graph([("a\x1b[2J", "b\u202e"), ("b\u202e", "c")])
    result = result_of(graph, np.zeros(3, int))
    page = render_page(
        graph, result, summarize(graph, result), "t\x07", "c\x08", ["n\x1b"]
    ).decode()
    assert not re.search("[\x07\x08\x1b\u202e]", page) and "n\\x1b" in page


def test_thousands_of_small_discs_keep_apart():
    radii = np.sqrt(3000 / np.arange(1, 1501))
    centres = surround(disc_layout(np.ones((20, 20)), radii[:20]), radii)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    assert gaps[np.triu_indices(1500, 1)].min() > 0


def test_a_plot_has_titles_and_hubs_and_no_text_covers_another(monkeypatch):
    boxes = {}

    def measured(draw, inches, kind):
        def and_measure(axes):
            draw(axes)
            texts = [*axes.texts, *axes.figure.legends[0].texts]
            boxes.update({text.get_text(): text.get_window_extent() for text in texts})
            assert all(axes.figure.bbox.count_contains(b.corners()) == 4 for b in boxes.values())

        return style.render(and_measure, inches, kind)

    monkeypatch.setattr(drawing, "render", measured)
    graph, result = ring_of_cliques()
    drawing.draw_graph(graph, result.membership, facts_of(graph, result), "png")
    assert sum(" · " in text for text in boxes) == 8
    assert sum(text.startswith("Person") for text in boxes) > 15
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes.values(), 2))
