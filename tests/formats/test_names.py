import json

import networkx as nx
import pandas as pd
import pytest

from sbmcd import CommunityDetector, read_graph
from sbmcd.errors import InputError
from sbmcd.metrics.titles import title
from sbmcd.metrics.traits import Trait

EDGES = [(1, 2), (2, 3), (3, 4)]
NAMES = ["Ann", "Bo", "Cy", "Di"]
IDS = ["1", "2", "3", "4"]
YED = """<graphml xmlns:y="http://www.yworks.com/xml/graphml">
<key for="node" id="d6" yfiles.type="nodegraphics"/><graph edgedefault="undirected">
<node id="n0"><data key="d6"><y:ShapeNode><y:NodeLabel hasText="false"/>
  <y:NodeLabel>Ann
  Lee<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>
<node id="n1"><graph><node id="n1::n0"><data key="d6"><y:NodeLabel>Bo</y:NodeLabel></data></node>
</graph></node><edge source="n0" target="n1::n0"/></graph></graphml>"""


def shown(columns, **options):
    return read_graph(EDGES, {"id": [1, 2, 3, 4], **columns}, **options).shown.to_pylist()


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"Label": NAMES}, {}, NAMES),
        ({"title": ["Dr", "Ms", "Mr", "Sir"], "Full Name": NAMES}, {}, NAMES),
        ({"name": ["Ann", None, "Cy", ""]}, {}, ["Ann", "2", "Cy", "4"]),
        ({"label": ["red", "red", "blue", "blue"]}, {}, IDS),
        ({"label": ["red", "red", "blue", "blue"], "title": NAMES}, {}, NAMES),
        ({"label": [7, 8, 9, 5]}, {}, IDS),
        ({"name": list("wxyz"), "who": NAMES}, {"name_column": "WHO"}, NAMES),
        ({"who": NAMES}, {"name_column": "-1"}, NAMES),
        ({"name": NAMES}, {"ignore_columns": "name"}, NAMES),
        ({"name": NAMES}, {"name_column": "none"}, IDS),
        ({"name": NAMES}, {"name_column": "id"}, IDS),
    ],
)
def test_which_column_names_the_nodes(columns, options, expected):
    assert shown(columns, **options) == expected


def test_a_missing_column_is_refused():
    with pytest.raises(InputError, match=r"no column 'nom'.*id, name"):
        shown({"name": NAMES}, name_column="nom")
    with pytest.raises(InputError, match="with --features"):
        read_graph(EDGES, name_column="nom")


def test_a_column_given_for_names_only_names_unless_it_is_text_too():
    table = {"id": [1, 2, 3, 4], "title": ["red fox", "red hen", "old fox", "old hen"]}
    for choice in ("title", "2"):
        graph = read_graph(EDGES, table, name_column=choice)
        assert graph.features is None and graph.shown.to_pylist() == table["title"]
    for options in ({}, {"name_column": "none"}, {"name_column": "title", "text_columns": "title"}):
        assert read_graph(EDGES, table, **options).features.words == ["fox", "hen", "old", "red"]


def test_labels_of_graph_files_and_objects(files):
    network = nx.Graph(EDGES)
    nx.set_node_attributes(network, dict(enumerate(NAMES, 1)), "label")
    nx.write_gexf(network, files.path("g.gexf"))
    for graph in (files.graph(name="g.gexf"), read_graph(network)):
        assert (graph.ids.to_pylist(), graph.shown.to_pylist()) == (IDS, NAMES)
    assert files.graph(YED, "y.graphml").shown.to_pylist() == ["Ann Lee", "n1", "Bo"]


def test_each_side_has_its_own_names():
    tables = [
        pd.DataFrame({"user": [1, 2], "who": ["Ann", "Bo"]}),
        pd.DataFrame({"film": [2, 1], "title": ["Up", "Jaws"]}),
    ]
    edges = pd.DataFrame({"user": [1, 2, 2], "film": [1, 1, 2]})
    graph = read_graph(edges, tables, two_mode=True, name_column="who")
    assert graph.shown.to_pylist() == ["Ann", "Bo", "Jaws", "Up"]


def test_titles():
    dorm = Trait("dorm=west", 0.9, 0.1, True)
    assert title("Staff", ["cell", "gene"], NAMES, []) == "Staff"
    assert title("", ["dna", "of", "cell", "gene"], NAMES, []) == "dna, cell, gene"
    assert title("", [], NAMES, [dorm]) == "Ann, Bo"
    assert title("", [], IDS, [dorm]) == "dorm=west"
    assert title("", [], IDS, []) == "around 1, 2"
    assert title("", [], ["x" * 50, "y"], []) == "x" * 39 + "…"
    assert title("", [], [], [Trait("age", 20, 40, False)]) == "low age"
    assert title("", [], [], []) == ""


def test_names_are_shown_and_ids_are_kept(sbmcd, files):
    pd.DataFrame(nx.karate_club_graph().edges).to_csv(
        files.path("e.csv"), index=False, header=False
    )
    nodes = files.path("n.csv", "id,name\n" + "".join(f"{n},Member{n}\n" for n in range(34)))
    flags = "--features", nodes, "--summary", files.path("s.json"), "--epochs", 2, "--threads", 1
    run = sbmcd("fit", files.path("e.csv"), *flags)
    assert "Member33" in run.err and "Member" not in run.out
    for profile in json.loads((files.folder / "s.json").read_text())["communities"]:
        assert profile["central_names"] == [f"Member{id}" for id in profile["central_nodes"]]
        assert profile["title"] == ", ".join(profile["central_names"][:2])


def test_a_detector_gives_a_frame_and_shows_itself():
    network = nx.relabel_nodes(nx.barbell_graph(6, 0), lambda node: (20 - node, "x"))
    nx.set_node_attributes(network, {node: f"<i>N{node[0]}" for node in network}, "name")
    detector = CommunityDetector(k=2, epochs=2, threads=1)
    assert detector._repr_html_() is None
    frame = detector.fit(network).to_frame()
    assert list(frame) == ["node", "community", "confidence", "name"]
    assert frame.node.tolist() == list(network) and frame.name[0] == "<i>N20"
    assert frame.community.tolist() == detector.labels_.tolist()
    cell = detector._repr_html_()
    assert "2 communities among 12 nodes" in cell and "&lt;i&gt;N1" in cell and "<i>" not in cell
