from pathlib import Path
from zipfile import ZipFile

import networkx as nx
import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from scipy import sparse

from sbmcd.config.reading import Layout
from sbmcd.core.build import EdgeList, build_graph
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.assignments import write_assignments
from sbmcd.formats.labels import read_labels, read_listing, under_own_numbers
from sbmcd.formats.source import open_source
from sbmcd.formats.writers import check_format

AWKWARD = [
    '"q',
    "# a",
    "'=b",
    "'t Hooft",
    "-1",
    "007",
    "=A1",
    "@x",
    "NA",
    "_x0041_",
    "a\tb",
    "c\r\nd",
]
AWKWARD += ['e"f', "g,h;i", "j\n", "node", "é<&>"]
NAMES = ["tsv", "csv", "json", "parquet", "xlsx", "graphml", "gexf", "CSV.gz", "tsv.zst"]


def read_earlier(path):
    source = open_source(path, Layout())
    return under_own_numbers(read_listing(source), source, "--match")


def path_graph(ids):
    steps = np.arange(len(ids))
    return build_graph(EdgeList(pa.array(ids), steps[:-1], steps[1:]))


def test_tsv_on_standard_output(capfd):
    graph = path_graph(['"q', "=A1", "a\tb", 'c"d'])
    matrix = sparse.csr_array([[0.25, 0.75], [0, 0], [1, 0], [0, 1 / 3]])
    write_assignments(Membership(graph.ids, matrix), graph, None)
    assert capfd.readouterr().out == (
        'node\tcommunity\tconfidence\n"""q"\t1\t0.75\n"""q"\t0\t0.25\n=A1\t-1\t0\n'
        '"a\tb"\t0\t1\nc"d\t1\t0.3333\n'
    )


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("extension", NAMES)
def test_round_trip(files, extension, overlap):
    graph = path_graph(AWKWARD)
    matrix = np.eye(4, 3)[np.arange(graph.nodes) % 4] * 0.75
    matrix[0, 2] = 0.5 * overlap
    path = files.path(f"found.{extension}")
    write_assignments(Membership(graph.ids, sparse.csr_array(matrix)), graph, path)
    found = read_labels(path)
    assert found.ids.to_pylist() == graph.ids.to_pylist()
    assert found.matrix.toarray().tolist() == matrix.tolist()
    assert read_earlier(path).matrix.toarray().tolist() == matrix.tolist()


def test_other_programs_see_text_and_communities(files):
    graph = path_graph(["=A1", "@b"])
    found = Membership.from_labels(graph.ids, np.array([1, 0]))
    for name in ("f.csv", "f.xlsx", "f.graphml", "f.gexf"):
        write_assignments(found, graph, files.path(name))
    assert Path(files.path("f.csv")).read_bytes().splitlines()[1:] == [b"'=A1,1,1", b"'@b,0,1"]
    cell = openpyxl.load_workbook(files.path("f.xlsx")).active["A2"]
    assert (cell.value, cell.data_type) == ("=A1", "s")
    for network in (nx.read_graphml(files.path("f.graphml")), nx.read_gexf(files.path("f.gexf"))):
        assert dict(network.nodes(data="community")) == {"=A1": 1, "@b": 0}
        assert list(network.edges) == [("=A1", "@b")]


def test_what_a_format_cannot_hold():
    graph = path_graph(["bell\a", "x" * 40_000])
    check_format(graph, "found.tsv")
    for name, cause in (("f.gexf", "XML"), ("f.xlsx", "characters"), ("f.xls", "output formats")):
        with pytest.raises(InputError, match=cause):
            check_format(graph, name)
    with pytest.raises(InputError, match="1,048,576 rows"):
        check_format(path_graph(["a"]), "f.xlsx", rows=1 << 20)


def test_a_workbook_holds_no_time(files):
    graph, path = path_graph(["a", "b"]), files.path("found.xlsx")
    write_assignments(Membership(graph.ids, sparse.csr_array(np.eye(2))), graph, path)
    about = openpyxl.load_workbook(path).properties
    with ZipFile(path) as archive:
        times = {member.date_time for member in archive.infolist()}
    assert times == {about.created.timetuple()[:6]} == {about.modified.timetuple()[:6]}
    assert times == {(1980, 1, 1, 0, 0, 0)}
