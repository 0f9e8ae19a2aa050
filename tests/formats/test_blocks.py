"""A large file is cut in blocks and held by column, which must change nothing that is read."""

import csv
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
from sbmcd.formats.tables import splitting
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
            patch.setattr(splitting, name, 100)
        for name in ("TOP_LINES", "BLOCK_LINES"):
            patch.setattr(splitting, name, 1)
        yield


def outcome(source, top_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splitting, "TOP_BYTES", top_bytes)
        try:
            return everything(source, read_rows(source))
        except InputError as error:
            return str(error)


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
def test_plain_files_are_held_as_numbers(separator, top, end):
    source = Source("a.txt", (top + end.join([*lines_of(separator), "", ""])).encode())
    rows = read_rows(source)
    assert [rows.stored(index).type for index in (0, 2)] == [pa.int32(), pa.float64()]
    assert outcome(source, 100) == outcome(source, 1 << 20)


@given(
    st.lists(st.lists(st.text('a1",;\né¦'), min_size=2, max_size=3), min_size=1, max_size=40),
    st.sampled_from(",;¦"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(cells, separator, quoting):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(cells)
    rows = splitting.split(Source("a"), text.getvalue().encode(), separator)
    assert [rows.row(index) for index in range(len(rows))] == cells
    heights = [1 + "".join(row).count("\n") for row in cells]
    assert rows.lines.tolist() == np.cumsum([1, *heights[:-1]]).tolist()


@settings(max_examples=60)
@given(st.sampled_from("\t,; "), st.integers(0, 39), st.integers(0, 2), st.sampled_from(ODD_CELLS))
def test_an_odd_cell_is_read_alike_in_any_block(separator, row, column, cell):
    lines = lines_of(separator)
    cells = lines[row].split(separator)
    lines[row] = separator.join([*cells[:column], cell, *cells[column + 1 :]])
    source = Source("a.txt", "\n".join(lines).encode())
    assert outcome(source, 100) == outcome(source, 1 << 20)


def test_errors_far_down_name_their_line(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("\n".join(["source,target,weight", *lines_of(","), "3,n1,-inf", "4,n1,1"]))
    with pytest.raises(InputError, match=r"line 42: '-inf' in weight is not a finite number"):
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

    def read():
        files.notes = ""
        try:
            graph = load_graph(
                *((None, path) if as_features else (path, None)), ReadOptions(), files
            )
        except InputError as error:
            return str(error)
        values = graph.features.matrix.tolist() if as_features else files.listed(graph)
        return graph.ids.to_pylist(), values, files.notes

    in_blocks = read()
    monkeypatch.setattr(splitting, "TOP_BYTES", 1 << 20)
    assert in_blocks == read()
