"""The report in Chromium. Every test also fails on a console error or a request."""

import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from sbmcd import read_graph
from sbmcd.report import atlas
from sbmcd.report.page import render_page
from tests.report.pages import HOSTILE, facts_of, page_of, result_of, ring_of_cliques

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def ring():
    graph, result = ring_of_cliques()
    facts = facts_of(graph, result) | {"stability": 0.9, "stable": True}
    for profile in facts["communities"]:
        profile["stability"] = 0.75
    return render_page(graph, result, facts, HOSTILE[0], "sbmcd fit", HOSTILE)


@pytest.fixture
def visit(browser, tmp_path):
    faults, pages, path = [], [], tmp_path / "report.html"

    def opened(html, **options):
        path.write_bytes(html)
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        if options.get("java_script_enabled", True):
            page.wait_for_selector("#panel button")
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def listed(page, heading):
    return page.locator(f"#panel div:has(> h4:has-text('{heading}')) bdi").all_text_contents()


def picture(page):
    page.evaluate(PAINTED)
    return page.evaluate("document.getElementById('map').toDataURL()")


def middle(page):
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_search_gives_community_confidence_and_neighbours(visit, ring):
    page = visit(ring)
    page.fill("#search", "PERSON 5")
    assert sorted(listed(page, "Matches")) == [f"Person {node}" for node in range(50, 60)]
    find(page, "50")  # an id, which is also part of other names
    expect(page.locator("#panel h3")).to_have_text("Person 50")
    assert page.locator("#panel dd").all_text_contents() == ["50", "90%"]
    assert page.locator("#panel > .entry bdi").all_text_contents()[1].startswith("1 · Person")
    assert set(listed(page, "Neighbours")) == {f"Person {n}" for n in (40, *range(51, 61))}
    find(page, "nobody")
    expect(page.locator("#panel")).to_contain_text("No match among the 320 nodes")


def test_hostile_names_stay_text(visit, ring):
    page = visit(ring)
    for name in HOSTILE:
        find(page, name)
        assert page.text_content("#panel h3") == name
        assert set(HOSTILE) - {name} < set(listed(page, "Neighbours"))
    find(page, "zoe")
    assert page.text_content("#panel h3") == HOSTILE[-1]
    assert page.evaluate("[window.hit, document.scripts.length]") == [None, 2]
    assert page.locator("svg, img:not([src^='data:'])").count() == 0


def test_clicks_step_through_the_levels(visit, ring):
    page = visit(ring)
    page.click("#communities td[data-community='1'] button")
    assert set(listed(page, "Members")) == {f"Person {node}" for node in range(40, 80)}
    expect(page.locator("#panel dl")).to_contain_text("Stability0.75")
    assert [part.split()[0] for part in listed(page, "Parts")] == ["4", "5", "6", "7"]
    page.click("#panel .entry:has-text('5 ·')")
    assert set(listed(page, "Members")) == {f"Person {node}" for node in range(50, 60)}
    assert page.input_value("#level") == "2"
    page.keyboard.press("Escape")
    assert len(listed(page, "Communities")) == 32
    page.select_option("#level", "0")
    page.click("#panel .entry >> nth=1")
    page.click("#panel .more:has-text('Show more'):visible")
    assert len(listed(page, "Members (160)")) == 100


def test_the_map_zooms_pans_and_takes_clicks(visit, ring):
    page = visit(ring)
    x, y = middle(page)
    pictures = [picture(page)]
    page.click("#closer")
    pictures.append(picture(page))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y + 30)
    page.mouse.up()
    pictures.append(picture(page))
    page.mouse.wheel(0, -80)
    expect(page.locator("#fit")).to_have_text("Fit (×2.2)")  # noqa: RUF001
    assert len({*pictures, picture(page)}) == 4
    page.click("#fit")
    assert picture(page) == pictures[0]

    page.click("#panel .entry:has-text('3 ·')")
    page.select_option("#level", "1")  # drops the selection, and keeps it in the middle
    assert page.locator("#panel h3").count() == 0
    picture(page)
    page.mouse.click(*middle(page))
    expect(page.locator("#panel h3")).to_contain_text("3 ·")


def test_a_click_on_a_dot_shows_its_node(visit):
    page = visit(page_of(read_graph([("a", "b"), ("lone", "lone")]), np.array([0, 0, 1])))
    find(page, "lone")  # which brings it to the middle
    page.fill("#search", "")
    assert page.locator("#panel h3").count() == 0
    picture(page)
    page.mouse.click(*middle(page))
    expect(page.locator("#panel h3")).to_have_text("lone")


def test_the_keyboard_is_enough(visit, ring):
    page = visit(ring)
    page.keyboard.press("Tab")
    page.keyboard.type("person 77")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Person 77")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h3:focus")).to_contain_text("0 ·")
    page.focus("#map")
    pictures = [(page.keyboard.press(key), picture(page)) for key in ("0", "+", "ArrowLeft")]
    assert len(set(pictures)) == 3


def test_a_phone_needs_no_sideways_scrolling_and_can_pinch(visit, ring):
    page = visit(ring, **PHONE)
    x, y = middle(page)
    touch = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 20), ("touchMove", 40), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(page.locator("#fit")).to_contain_text("Fit (")
    page.tap("#panel .entry")
    expect(page.locator("#panel h3")).to_contain_text("0 ·")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_without_scripts_the_summary_shows(visit, ring):
    page = visit(ring, java_script_enabled=False)
    assert page.is_visible("#graph img") and page.is_visible("#verdict")
    assert page.locator("#communities tbody tr:visible").count() == 8
    assert not page.is_visible("#explorer")


def test_further_memberships_sides_and_unplaced_nodes(visit):
    graph = read_graph([("a", "x"), ("b", "x"), ("b", "y"), ("c", "z")], two_mode=True)
    result = result_of(graph, np.array([0, 0, -1, 0, 1, -1]))
    matrix = result.membership.matrix.tolil()
    matrix[1, 1] = 0.4
    result = replace(result, membership=replace(result.membership, matrix=matrix.tocsr()))
    page = visit(render_page(graph, result, facts_of(graph, result), "", "", []))
    find(page, "b")
    assert page.locator("#panel dd").all_text_contents() == ["source", "90%"]
    page.click("#panel .entry:has-text('40%')")
    assert sorted(listed(page, "Members")) == ["b", "y"]
    find(page, "z")
    expect(page.locator("#panel")).to_contain_text("Nothing places this node")


def test_a_page_that_cannot_hold_all_says_so_and_keeps_the_strongest(visit, monkeypatch):
    network = nx.barabasi_albert_graph(600, 6, seed=0)
    nx.set_edge_attributes(network, {(a, b): 1 + b // 3 for a, b in network.edges}, "weight")
    hub = max(network, key=lambda node: network.degree(node, "weight"))
    monkeypatch.setattr(atlas, "EDGES", 1500)
    page = visit(page_of(read_graph(network), np.arange(600) % 2))
    expect(page.locator("#omissions")).to_contain_text("1,500 of the 3,564 linked pairs")
    find(page, "300")
    assert listed(page, "Neighbours")[0] == str(max(network[300]))

    monkeypatch.setattr(atlas, "BYTES", 4000)
    page = visit(page_of(read_graph(network), np.arange(600) % 2))
    expect(page.locator("#omissions")).to_contain_text("of the 600 nodes")
    assert len(page.text_content("#atlas")) <= 4000 * 4 / 3 + 3
    find(page, str(hub))
    expect(page.locator("#panel")).to_contain_text(f"({network.degree(hub)}; this page holds")
