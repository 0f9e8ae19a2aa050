"""Files as other programs export them."""

import json
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

TIES = {("ann", "bob"): 2, ("ann", "cy"): 1}


def test_sif(files):
    graph = files.graph("ann pp bob cy\nbob pd ann\nalone\n", "g.sif")
    assert (graph.nodes, files.listed(graph)) == (4, dict.fromkeys(TIES, 1))
    assert files.edges("Ann Lee\tbinds to\tbob\n", "g.sif") == {("Ann Lee", "bob"): 1}
    assert "line 2" in files.refusal("a pp b\nb c\n", "g.sif")


@pytest.mark.parametrize(
    "text",
    [
        "DL n=3\nlabels:\nann,bob,cy\ndata:\n0 2 1\n2 0 0 1\n0 0",
        "dl N = 3, NM=1\r\nFORMAT = FULLMATRIX DIAGONAL ABSENT\r\n"
        "ROW LABELS:\r\nann\r\nbob\r\ncy\r\n"
        'COLUMN LABELS:\n"ann"\n"bob"\n"cy"\nDATA:\n2 1\n2 0\n1 0\n',
        "dl n=3 labels embedded data:\nann bob cy\ncy 1 0 0\nann 0 2 1\nbob 2 0 0\n",
        "dl n=3 format=lowerhalf diagonal=absent\nlabels: ann bob cy\ndata:\n2\n1 0\n",
        "dl n=3 format=uh\nlabels: ann bob cy\ndata:\n0 2 1\n0 0\n0\n",
        "DL, N=3, FORMAT = edgelist1\nLABELS:\nann\nbob\ncy\nDATA:\n1 2 2\n1 3\n",
        "dl n=3\nformat=edgelist1\nlabels embedded:\ndata:\nann bob 2\nBob Ann 2\nann cy\ncy ann\n",
        "dl n=3\nlabels:\nann,bob,cy\nformat=nodelist1\ndata:\n1 2 2 3\n",
    ],
)
def test_ucinet(files, text):
    graph = files.graph(text, "g.txt")
    assert (graph.nodes, graph.directed, files.listed(graph)) == (3, False, TIES)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dl n=2 nm=2\ndata:\n0 1 1 0 0 1 1 0", "2 matrices"),
        ("dl nr=2 nc=1\ndata:\n1 1", "one set of nodes"),
        ("dl n=2\ndata:\n0 1 1", "4 cells, but there are 3"),
        ("dl n=2 format=el1\ndata:\n1 2\n1 3", "line 4: '3'"),
        ("dl n=2 format=el1\ndata:\n1 2 inf", "line 3: 'inf' is not a weight"),
        ("dl n=2\nlabels: a b c\ndata:\n0 1 1 0", "2 distinct labels"),
    ],
)
def test_unsound_ucinet(files, text, words):
    assert words in files.refusal(text, "g.dl")


def test_dot(files):
    text = """/* made by hand */ digraph "my graph" { rankdir=LR; node [shape=box]; alone
    "a b":p -> c:n -> {d; "e:\\"f"}
    subgraph cluster { edge [weight=5]; x -> y; y -> z [weight="2.5"] }
    z -> x; p -> q [dir=back] }"""
    graph = files.graph(text, "g.txt")
    plain = dict.fromkeys([("a b", "c"), ("c", "d"), ("c", 'e:"f'), ("z", "x"), ("q", "p")], 1)
    assert files.listed(graph) == plain | {("x", "y"): 5, ("y", "z"): 2.5}
    assert (graph.nodes, graph.directed) == (10, True)
    assert files.edges("strict graph {a--b [weight=2]; b--a [weight=3]}", "g.gv") == {("a", "b"): 3}


def test_damaged_dot_is_refused_without_printing(files, capsys):
    assert "line:2" in files.refusal("graph { a -- b }\n c -- d }", "g.dot")
    assert capsys.readouterr().out == ""


def test_vosviewer(files):
    items = [
        {"id": i, "label": name, "weights": {"n": 1}}
        for i, name in enumerate(["ann", "bob", "cy"], 1)
    ]
    links = [{"source_id": 1, "target_id": 2, "strength": 2}, {"source_id": 3, "target_id": 1}]
    text = json.dumps({"config": {"parameters": {}}, "network": {"items": items, "links": links}})
    assert files.edges(text, "map.json") == TIES


def test_metis_weights_with_exponents(files):
    assert files.edges("2 1 1\n2 2e+06\n1 2e+06\n", "g.graph") == {("1", "2"): 2e6}


def test_weight_comes_before_value(files):
    gml = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 9 weight 2 ] ]"
    links = '{"nodes": [{}, {}], "links": [{"source": 0, "target": 1, "value": 9, "weight": 2}]}'
    assert files.edges(gml, "g.gml") == files.edges(links, "g.json") == {("0", "1"): 2}


def test_an_edges_weights_over_time_add_up(files):
    text = """<gexf><graph mode="dynamic"><attributes class="edge" mode="dynamic">
    <attribute id="weight" title="Weight"/></attributes><edges>
    <edge source="ann" target="bob" weight="1"><attvalues>
    <attvalue for="weight" value="1.5" end="1"/>
    <attvalue for="weight" value="0.5" start="2"/></attvalues></edge>
    <edge source="ann" target="cy"/></edges></graph></gexf>"""
    assert files.edges(text, "g.gexf") == TIES
    assert "added up" in files.notes


def test_igraphs_files_name_their_nodes(files):
    gml = 'graph [ node [ id 0 name "a" ] node [ id 1 name "b" ] edge [ source 0 target 1 ] ]'
    xml = """<graphml><key id="v" for="node" attr.name="name"/><graph>
    <node id="n0"><data key="v">a</data></node><node id="n1"><data key="v">b</data></node>
    <edge source="n0" target="n1"/></graph></graphml>"""
    assert files.edges(gml, "g.gml") == files.edges(xml, "g.graphml") == {("a", "b"): 1}
    dot = 'graph { 0 [ name=a ]; 1 [ name="b" ]; 1 -- 0 [ src=x label="my name=" ] }'
    assert files.edges(dot, "g.dot") == {("a", "b"): 1}
    assert files.edges(xml, "g.graphml", ignore_labels=True) == {("n0", "n1"): 1}
    assert files.edges(xml.replace('"n1', '"x'), "g.graphml") == {("n0", "x"): 1}


def test_edge_index_with_weights(files):
    ends, weights = np.array([[0, 1], [1, 2]]), np.array([0.5, 3])
    expected = {("0", "1"): 0.5, ("1", "2"): 3}
    np.savez(files.path("a.npz"), edge_index=ends, edge_weight=weights, edge_attr=[[4], [5]])
    np.savez(files.path("b.npz"), edge_index=np.hstack([ends, ends[::-1]]), weight=[*weights] * 2)
    assert files.edges(name="a.npz") == files.edges(name="b.npz") == expected
    assert files.edges(name="a.npz", unweighted=True) == dict.fromkeys(expected, 1)
    assert files.edges(name="a.npz", weight="edge_attr") == {("0", "1"): 4, ("1", "2"): 5}
    assert "edge_weight" in files.refusal(name="a.npz", weight="nonsense")
    np.savez(files.path("a.npz"), edge_index=ends, edge_weight=[1, 2, 3])
    assert "each of 2 edges" in files.refusal(name="a.npz")


def test_a_weight_that_the_format_cannot_have_is_refused(files):
    np.save(files.path("a.npy"), 1 - np.eye(4))
    assert "no attribute 'w'" in files.refusal(name="a.npy", weight="w")
    assert "no attribute 'w'" in files.refusal("a b c\n", "g.adjlist", weight="w")


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 7, name="who"), pd.Index([5, 6], name="who")])
def test_parquet_keeps_a_named_index_first(files, index):
    pd.DataFrame({"whom": [8, 9], "kind": ["x", "y"]}, index).to_parquet(files.path("e.parquet"))
    assert set(files.edges(name="e.parquet")) == {("5", "8"), ("6", "9")}


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16), pa.binary()])
def test_uuids_in_parquet(files, kind):
    ids = [uuid.UUID(int=2**127 + number) for number in range(3)]
    column = pa.array([id.bytes for id in ids], pa.binary(16)).cast(kind)
    parquet.write_table(pa.table({"from": column[:2], "to": column[1:]}), files.path("e.parquet"))
    assert files.graph(name="e.parquet").ids.to_pylist() == [str(id) for id in ids]


def test_a_hidden_worksheet_is_read_only_if_asked_for(files):
    book = openpyxl.Workbook()
    book.active.title, book.active.sheet_state = "edges", "hidden"
    for sheet, row in ((book["edges"], [1, 2]), (book.create_sheet("Now"), [3, 4])):
        sheet.append(["source", "target"])
        sheet.append(row)
    book.active = 1
    book.save(files.path("e.xlsx"))
    assert files.edges(name="e.xlsx") == {("3", "4"): 1}
    assert files.edges(name="e.xlsx", sheet="edges") == {("1", "2"): 1}


def test_a_tiny_file_cannot_declare_millions_of_nodes(files):
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    assert "2,000,000 rows" in files.refusal(f"{banner}2000000 2000000 1\n1 2\n", "a.mtx")
    assert "declares" in files.refusal("*Vertices 2000000\n*Edges\n1 2\n", "a.net")
    assert "declares" in files.refusal("dl n=2000000 format=el1\ndata:\n1 2\n", "a.dl")
