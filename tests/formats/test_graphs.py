import io
import json
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import io as market
from scipy import sparse

WEIGHTED = {("Ann Lee", "Zoë"): 1.5, ("Ann Lee", "bob"): 2}
FRAME = pd.DataFrame([(*pair, w) for pair, w in WEIGHTED.items()], columns=["from", "to", "weight"])
MATRIX = np.array([[0, 1.5, 0, 0], [1.5, 0, 2, 0], [0, 2, 0, 0], [0, 0, 0, 0]])
NUMBERED = {("0", "1"): 1.5, ("1", "2"): 2}


def write_node_link(network, path):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        Path(path).write_text(json.dumps(nx.node_link_data(network)))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(
    "write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek, write_node_link]
)
def test_what_networkx_writes_is_known_by_its_content(files, write, kind):
    network = kind()
    network.add_weighted_edges_from((*pair, weight) for pair, weight in WEIGHTED.items())
    network.add_node("alone", club="red")
    write(network, files.path("graph"))
    graph = files.graph(name="graph")
    assert files.listed(graph) == WEIGHTED
    assert (graph.nodes, graph.directed, graph.features) == (4, kind is nx.DiGraph, None)


def test_graphml_defaults_nesting_and_mixed_edges(files):
    text = """<graphml><key id="w" for="edge" attr.name="weight"><default>3</default></key>
    <graph edgedefault="undirected"><node id="a"><graph edgedefault="directed"><node id="b"/>
    <edge source="b" target="a"><data key="w">5</data></edge></graph></node>
    <edge source="a" target="c"/></graph></graphml>"""
    assert files.edges(text, "g.graphml") == {("b", "a"): 5, ("a", "c"): 3, ("c", "a"): 3}
    assert "line 3" in files.refusal(text.replace(">5<", ">inf<"), "g.graphml")


def test_xml_entities_are_refused(files):
    text = '<!DOCTYPE g [<!ENTITY a "aaa">]><graphml><graph><node id="&a;"/></graph></graphml>'
    assert "entities" in files.refusal(text, "g.graphml")


def test_gml_with_utf8_and_repeated_edges(files):
    text = """graph [ # a comment
    node [ id 1 label "Zoë &amp; co" graphics [ x 1 ] ] node [ id 2 label "a [b]" ]
    edge [ source 1 target 2 value 2 ] edge [ source 2 target 1 ] ]"""
    assert files.edges(text, "g.gml") == {("Zoë & co", "a [b]"): 3}
    assert files.edges(text, "g.gml", ignore_labels=True) == {("1", "2"): 3}
    assert "cut short" in files.refusal(text[:-1], "g.gml")


def test_pajek_lists_and_matrices(files):
    graph = files.graph("*Vertices 4\n*Edgeslist\n1 2 3\n", "g.net")
    assert (graph.nodes, files.listed(graph)) == (4, {("1", "2"): 1, ("1", "3"): 1})
    assert files.edges("*Vertices 2\n*Matrix\n0 4\n0 0\n", "g.net") == {("1", "2"): 4}
    assert "line 3" in files.refusal("*Vertices 2\n*Edges\n1 3\n", "g.net")


def test_metis(files):
    graph = files.graph("% note\n4 2 11\n9 2 5\n9 1 5 4 7\n9\n9 2 7\n", "g.graph")
    assert (graph.nodes, files.listed(graph)) == (4, {("1", "2"): 5, ("2", "4"): 7})
    assert files.graph("3 1\n3\n\n1\n", "g.graph").nodes == 3
    assert "line 3" in files.refusal("2 1\n2\n7\n", "g.graph")
    assert "--format text" in files.refusal("1 2\n2 3\n3 4\n", "g.graph")


def test_adjacency_lists(files):
    graph = files.graph("#made today\na b c\nb c\nc\nd\n", "g.adjlist")
    assert (graph.nodes, graph.edges) == (4, 3)


def test_parquet_json_and_excel(files):
    FRAME.set_axis([7, 3]).to_parquet(files.path("e.parquet"))
    FRAME.to_json(files.path("e.json"), orient="records")
    FRAME.to_excel(files.path("e.xlsx"), startrow=2, startcol=1)
    for name in ("e.parquet", "e.json", "e.xlsx"):
        assert files.edges(name=name) == WEIGHTED


def test_worksheets(files):
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    for title, row in (("Spring", [1.0, 2]), ("Autumn", [3, 4])):
        sheet = book.create_sheet(title)
        sheet.append(["source", "target"])
        sheet.append(row)
    book.save(files.path("e.xlsx"))
    assert files.edges(name="e.xlsx") == {("1", "2"): 1}
    assert files.edges(name="e.xlsx", sheet="autumn") == {("3", "4"): 1}
    assert "Spring, Autumn" in files.refusal(name="e.xlsx", sheet="Winter")


def test_matrix_files(files):
    rows = sparse.csr_array(MATRIX)
    np.save(files.path("a.npy"), MATRIX)
    sparse.save_npz(files.path("a.npz"), rows.tocoo())
    market.mmwrite(files.path("a.mtx"), rows)
    bundle = {f"adj_matrix.{name}": getattr(rows, name) for name in ("data", "indices", "indptr")}
    np.savez(files.path("b.npz"), **bundle, **{"adj_matrix.shape": rows.shape, "metadata": {}})
    for name in ("a.npy", "a.npz", "a.mtx", "b.npz"):
        graph = files.graph(name=name)
        assert (graph.nodes, graph.directed, files.listed(graph)) == (4, False, NUMBERED)


def test_an_array_of_edges(files):
    np.save(files.path("e.npy"), [[0, 1, 5], [1, 5, 0]])
    assert files.edges(name="e.npy") == {("0", "1"): 1, ("1", "5"): 1, ("0", "5"): 1}


def test_unsound_matrices(files):
    np.save(files.path("a.npy"), np.array([{"a": 1}]), allow_pickle=True)
    assert "pickle" in files.refusal(name="a.npy")
    np.save(files.path("a.npy"), np.where(MATRIX, np.inf, 0))
    assert "inf in row 0, column 1" in files.refusal(name="a.npy")
    np.save(files.path("a.npy"), np.ones((5, 4)))
    assert "square" in files.refusal(name="a.npy")
    np.savez(
        files.path("a.npz"), format="csr", shape=(2, 2), data=[1], indices=[9], indptr=[0, 1, 1]
    )
    assert "cannot be read" in files.refusal(name="a.npz")


def test_sizes_that_are_merely_declared(files):
    huge = 10**12
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    assert "declares" in files.refusal(f"{banner}{huge} {huge} 1\n1 2\n", "a.mtx")
    assert "declares" in files.refusal(f"{banner}3 3 {huge}\n1 2\n", "a.mtx")
    assert "declares" in files.refusal(f"*Vertices {huge}\n*Edges\n1 2\n", "a.net")
    assert "declares" in files.refusal(f"{huge} 1\n2\n1\n", "a.graph")
    sparse.save_npz(files.path("a.npz"), sparse.coo_array(([1], ([0], [1])), (huge, huge)))
    assert "declares" in files.refusal(name="a.npz")
    header = io.BytesIO()
    about = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, about)
    assert "cannot be read" in files.refusal(header.getvalue(), "a.npy")


def test_parquet_that_repeats_a_long_string(files):
    ids = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    parquet.write_table(
        pa.table([ids, ids], ["a", "b"]), files.path("e.parquet"), store_schema=False
    )
    assert "expand" in files.refusal(name="e.parquet")


def test_d3_links_count_nodes_that_have_no_id(files):
    links = '"links": [{"source": 0, "target": 1, "value": 2}]}'
    assert files.edges('{"nodes": [{"name": "a"}, {}], ' + links, "g.json") == {("0", "1"): 2}
    named = '{"nodes": [{"id": "a"}, {"id": "b"}], '
    assert "'0', which is no node's id" in files.refusal(named + links, "g.json")


def test_json_lines(files):
    FRAME.to_json(files.path("edges.jsonl"), orient="records", lines=True)
    assert files.edges(name="edges.jsonl") == WEIGHTED


def test_long_ids_in_a_column_of_floats_are_the_integers(files):
    ends = {"source": [12345678901, 12345678902], "target": [12345678902.0, 12345678903.0]}
    parquet.write_table(pa.table(ends), files.path("e.parquet"))
    assert files.graph(name="e.parquet").ids.to_pylist() == [f"1234567890{i}" for i in "123"]


def test_graphml_data_may_be_indented(files):
    text = """<graphml><key id="w" for="edge" attr.name="weight"/><graph>
    <edge source="a" target="b"><data key="w">\n\t1.5\n</data></edge></graph></graphml>"""
    assert files.edges(text, "g.graphml") == {("a", "b"): 1.5}


def test_matrix_market_numbers_are_never_cut_short(files):
    text = "%%MatrixMarket matrix coordinate integer symmetric\n% a, b\n2 2 1\n2 1 {}\n"
    assert files.edges(text.format("2.5"), "g.mtx") == {("0", "1"): 2.5}
    for number in ("0,7", "1.0D+02"):
        assert "line 4" in files.refusal(text.format(number), "g.mtx")


def test_nan_in_parquet_is_no_node(files):
    parquet.write_table(pa.table({"from": [1, 2], "to": [2, np.nan]}), files.path("e.parquet"))
    assert "row 2: to is empty" in files.refusal(name="e.parquet")
