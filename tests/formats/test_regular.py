"""The quick reader of large files must give what the general one gives, or stand aside."""

import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import build_graph
from sbmcd.errors import InputError
from sbmcd.formats.graphs.reader import read_edges
from sbmcd.formats.source import Source
from sbmcd.formats.tables import regular
from sbmcd.formats.tables.delimited import read_rows
from sbmcd.formats.tables.numbers import read_numbers
from sbmcd.formats.tables.table import Table
from sbmcd.workflows.load import load_graph

ODD_CELLS = [
    *['"', '""', '"a""b"', '"a,b"', '"a b"', '" 5"', ' "5"', '"5\t"', '"5\n5"', 'a"b', '"#5"'],
    *["007", "-3", "+3", "0x1f", "1.50", "1e3", "nan", "NA", "", " 5", "5 ", "a b", "é", "#5", "%"],
    *["\u00a05", "\ufeff5", '"5"', "5\t", "5,5", "5\r", "5\n", "\v", "12345678901", "9" * 20],
]


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TOP_BYTES", "BLOCK_BYTES"):
            patch.setattr(regular, name, 100)
        for name in ("_TOP_LINES", "_BLOCK_LINES"):
            patch.setattr(regular, name, 1)
        yield


def lines_of(separator, count=40):
    return [
        separator.join([str(i), f'"n{i % 7}"' if i % 2 else "m", f"{i / 4:.2f}"])
        for i in range(count)
    ]


def everything(source, rows):
    table = Table(source, rows, int(rows.counts[0]))
    try:
        numbers = [read_numbers(table, index).tolist() for index in range(table.width)]
    except InputError as error:
        numbers = str(error)
    shuffled = rows[np.arange(len(rows))[::-3]]
    return [
        [rows.row(index) for index in (0, 1, -2)],
        rows.tail(0)[1].to_pylist(),
        [shuffled.column(index).to_pylist() for index in range(4)],
        rows[-3:].tail(1)[1].to_pylist(),
        rows.exact(0).cast(pa.string()).to_pylist(),
        rows.lines.tolist(),
        rows.preamble,
        str(numbers),
    ]


@pytest.mark.parametrize("separator", "\t,; ")
@pytest.mark.parametrize("top", ["", "\ufeff", "# made by hand\n%\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_plain_files_take_the_quick_way(separator, top, end):
    source = Source("a.txt", (top + end.join([*lines_of(separator), "", ""])).encode())
    assert everything(source, regular.read_regular(source)) == everything(source, read_rows(source))


@settings(max_examples=60)
@given(st.sampled_from("\t,; "), st.integers(0, 39), st.integers(0, 2), st.sampled_from(ODD_CELLS))
def test_an_odd_cell_is_read_alike_or_left_to_the_general_reader(separator, row, column, cell):
    lines = lines_of(separator)
    cells = lines[row].split(separator)
    lines[row] = separator.join([*cells[:column], cell, *cells[column + 1 :]])
    source = Source("a.txt", "\n".join(lines).encode())
    quick = regular.read_regular(source)
    assert quick is None or everything(source, quick) == everything(source, read_rows(source))


def test_errors_far_down_name_their_line(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("\n".join(["source,target,weight", *lines_of(","), "3,n1,-2.50", "4,n1,1"]))
    with pytest.raises(InputError, match=r"line 42: '-2\.50' in weight is a negative weight"):
        load_graph(str(path), None, ReadOptions())


@pytest.mark.parametrize(
    ("ends", "kind"),
    [([3, 1, 2, 10], "uint64"), ([-5, 127, 3, 0], "int8"), ([2**63 + 1, 7, 2**40, 10], "uint64")],
)
def test_integer_columns_give_the_graph_of_their_text(ends, kind):
    def graph(ids):
        content = io.BytesIO()
        parquet.write_table(pa.table({"source": ids[:-1], "target": ids[1:]}), content)
        return build_graph(read_edges(Source("a", content.getvalue()), ReadOptions()))

    typed, spelt = graph(pa.array(ends, kind)), graph(pa.array(map(str, ends)))
    assert typed.ids.to_pylist() == spelt.ids.to_pylist() == [str(id) for id in sorted(ends)]
    assert typed.edges == 3 and (typed.adjacency != spelt.adjacency).nnz == 0


@pytest.mark.parametrize(
    "odd",
    [
        *["# note", "", "id,b,weight", "007,1e3,+5", f"{'9' * 25},-1,1e-3", " 7 , 5 , 1 \r"],
        *['"77","5","1,500"', "77,5,NA", "77,5,abc", "77,5", "77,5,1,2", "Zoë,5,1", "77,,"],
    ],
)
@pytest.mark.parametrize("as_features", [False, True])
def test_an_odd_row_far_down_gives_the_same_graph_notes_and_errors(
    files, monkeypatch, odd, as_features
):
    lines = ["id,b,weight", *(f"{i},{i * 7 % 40},{i / 4}" for i in range(40))]
    path = files.path("a.csv", "\n".join([*lines[:35], odd, *lines[35:]]).encode("cp1252"))

    def outcome():
        files.notes = ""
        try:
            graph = load_graph(
                *((None, path) if as_features else (path, None)), ReadOptions(), files
            )
        except InputError as error:
            return str(error)
        values = graph.features.matrix.tolist() if as_features else files.listed(graph)
        return graph.ids.to_pylist(), values, files.notes

    quick = outcome()
    monkeypatch.setattr(regular, "TOP_BYTES", 1 << 20)
    assert quick == outcome()
