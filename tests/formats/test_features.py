import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.errors import InputError
from sbmcd.workflows.load import load_graph

EDGES = "from,to\na,b\nb,c\nc,d\n"
TABLE = (
    "id,name,unit,remote,age,wave,joined\n"
    'd,Di,Sales,no,40,1,2020-01-02\nc,Cy,"R, D",TRUE,n/a,1,2020-01-02\n'
    "b,Bob,sales,false,20,1,2021-05-06\na,Ann,,yes,-3.5,1,2021-05-06\n"
)
NAMES = ("age", "remote", "unit=r, d", "unit=sales")
VALUES = [[-3.5, 1, 0, 0], [20, 0, 0, 1], [20, 1, 1, 0], [40, 0, 0, 1]]


@pytest.fixture
def load(files):
    def run(table=None, name="nodes.csv", edges=EDGES, encoding=None, **options):
        paths = edges and files.path("edges.csv", edges), files.path(name, table)
        return load_graph(*paths, ReadOptions(**options), files, encoding)

    return run


def values(graph):
    return sparse.csr_array(graph.features.matrix).toarray().tolist()


def test_mixed_table(load, files):
    graph = load(TABLE)
    assert (graph.features.names, values(graph)) == (NAMES, VALUES)
    for note in ("name-like: name", "constant: wave", "dates: joined", "missing numbers: 1"):
        assert note in files.notes


@pytest.mark.parametrize(
    "table",
    [
        "id,x\na,1\nb,2.5\nc,-3\nd,1200\n",
        "a\t1\nb\t2.5\nc\t-3\nd\t1200\n",
        "x,person\n1,a\n2.5,b\n-3,c\n1200,d\n",
        ",person,x\n0,a,1\n1,b,2.5\n2,c,-3\n3,d,1200\n",
        ",x\na,1\nb,2.5\nc,-3\nd,1200\n",
        '"x"\n"a" 1\n"b" 2.5\n"c" -3\n"d" 1200\n',
        "id,name,x\n1,a,1\n2,b,2.5\n3,c,-3\n4,d,1200\n".replace("id,", ","),
        "Staff;\n\nID;X\na;1\nb;2,5\nc;\u22123\nd;1.200,0\n",
        'id,x\na,$1\nb,$2.50\nc,(3)\nd,"$1,200.00"\n',
        "id,x\na,1\nb,2.5\nc,-3\nd,1200\nb,2.5\n",
    ],
)
def test_ways_to_save_one_table(load, table):
    assert values(load(table)) == [[1], [2.5], [-3], [1200]]


def test_nodes_on_one_side_only_are_kept(load):
    graph = load("id,x\nz,9\nb,1\nc,2\n")
    assert graph.ids.to_pylist() == ["a", "b", "c", "d", "z"]
    assert values(graph) == [[2], [1], [2], [2], [9]]


def test_column_flags(load):
    table = "key,zip,age,club\na,10,1,x\nb,20,2,x\nc,10,3,y\nd,20,4,y\n"
    graph = load(table, id_column="KEY", categorical="zip", ignore_columns="3,-1")
    assert graph.features.names == ("zip=10", "zip=20")


def test_without_edges(load):
    graph = load("id,x\nb,1\na,2\n", edges=None)
    assert (graph.ids.to_pylist(), graph.edges, values(graph)) == (["a", "b"], 0, [[2], [1]])
    graph = load("x,y\n0.5,1\n1.5,2\n", edges=None)
    assert (graph.ids.to_pylist(), values(graph)) == (["0", "1"], [[0.5, 1], [1.5, 2]])


def test_a_table_of_names_alone_gives_no_features(load):
    assert load("Id,Label\na,Ann\nb,Bob\nc,Cy\nd,Di\n").features is None


def test_many_categories_stay_sparse(load):
    table = "id,city\n" + "".join(f"n{i},c{i // 2}\n" for i in range(2000))
    matrix = load(table, edges=None).features.matrix
    assert sparse.issparse(matrix)
    assert (matrix.shape, matrix.nnz) == ((2000, 1000), 2000)


def test_a_saved_encoding_gives_the_same_columns(load):
    encoding = json.loads(json.dumps(load(TABLE).features.encoding))
    assert values(load(TABLE, encoding=encoding)) == VALUES
    graph = load("id,AGE,unit,remote,new\na,,Legal,yes,1\nb,7,Sales,,2\n", encoding=encoding)
    assert graph.features.names == NAMES
    assert values(graph)[:2] == [[20, 1, 0, 0], [7, 0.5, 0, 1]]
    with pytest.raises(InputError, match="not here: remote"):
        load("id,age,unit\na,1,Sales\n", encoding=encoding)
    with pytest.raises(InputError, match="line 2: 'old' in age"):
        load("id,age,unit,remote\na,old,Sales,no\n", encoding=encoding)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,x\na,1\nb,2\na,3\n", "line 4: 'a' in id has other values on line 2"),
        ("id,x\nA1,1\nB1,2\n", "'A1'.*'a'"),
        ("id,x\na,1\nb,about 2\nc,3\nd,4\n", "line 3: 'about 2'.*--categorical"),
        ("id,x\na,1\nb,inf\n", "line 3: 'inf'"),
        ("id,x\na,1\nb,2\nTotal,3\n", "line 4.*totals"),
    ],
)
def test_refusals(load, table, message):
    with pytest.raises(InputError, match=f"nodes.csv.*{message}"):
        load(table)


def test_matrix_row_i_is_node_i(load, files):
    matrix = np.arange(24, dtype=np.float32).reshape(12, 2)
    np.save(files.path("x.npy"), matrix)
    sparse.save_npz(files.path("x.npz"), sparse.csc_array(matrix))
    dense, compressed = (load(name=name, edges="10 2\n2 9\n") for name in ("x.npy", "x.npz"))
    assert dense.ids.to_pylist() == [str(node) for node in range(12)]
    assert values(dense) == values(compressed) == matrix.tolist()
    assert (dense.features.matrix.dtype, compressed.features.matrix.format) == (np.float32, "csr")
    with pytest.raises(InputError, match="'12' of the edges has no row"):
        load(name="x.npy", edges="1 12\n")
    with pytest.raises(InputError, match="fitted on 3"):
        load(name="x.npy", edges="1 2\n", encoding={"kind": "matrix", "width": 3})


def test_attributes_of_a_graph_file_when_asked_for(load):
    text = (
        "graph [ node [ id 0 age 3 club 0 ] node [ id 1 age 5 club 1 ] edge [ source 0 target 1 ] ]"
    )
    assert values(load(text, "g.gml", edges=text, ignore_columns="club")) == [[3], [5]]


@pytest.mark.parametrize(
    ("name", "counter"),
    [
        ("X", "24135"),
        ("...1", "12345"),
        ("level_0", "01234"),
        ("No.", "31524"),
        ("Row No.", "97531"),
    ],
)
def test_a_row_counter_is_no_feature(load, files, name, counter):
    rows = "".join(f"{n},{id},{x}\n" for n, id, x in zip(counter, "ebadc", "31524", strict=True))
    assert load(f"{name},id,y\n{rows}").features.names == ("y",)
    assert f"row numbers: {name}" in files.notes


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_the_rows_chooses_no_column(load, step):
    rows = "".join([f"{id},{n},{n},{n},{n}\n" for n, id in enumerate("abcde", 1)][::step])
    assert load(f"id,level,,Unnamed: 0,index\n{rows}").features.names == ("level",)


@pytest.mark.parametrize("name", ["id", None])
def test_parquet_keeps_an_index_that_counts_up(load, files, name):
    frame = pd.DataFrame({"age": [2, 1, 1], "x": [9, 7, 8]}, pd.RangeIndex(3, name=name))
    frame.to_parquet(files.path("nodes.parquet"))
    assert values(load(name="nodes.parquet", edges="0 1\n1 2\n")) == frame.to_numpy().tolist()


@pytest.fixture
def join(files):
    def run(*tables, encoding=None, **options):
        paths = [files.path(f"{number}.csv", table) for number, table in enumerate(tables)]
        return load_graph(
            files.path("e.csv", EDGES), paths, ReadOptions(**options), files, encoding
        )

    return run


def test_every_table_counts(join):
    tables = "id,x\na,1\nb,2\nc,9\n", "node,team,x\nc,r,5\nb,r,6\na,s,7\nz,s,8\n"
    graph = join(*tables)
    assert graph.features.names == ("team=r", "team=s", "x", "x (2)")
    assert values(graph)[:3] == [[0, 1, 1, 7], [1, 0, 2, 6], [1, 0, 9, 5]]
    assert (graph.nodes, graph.features.absent.to_pylist()) == (5, ["d"])
    assert values(join(*tables, encoding=graph.features.encoding)) == values(graph)
    assert join(*tables, ignore_columns="team").features.names == ("x", "x (2)")
    with pytest.raises(InputError, match="no column 'y'"):
        join(*tables, ignore_columns="y")


def test_tables_of_different_nodes_share_their_columns(join):
    graph = join("id,x,kind\na,1,p\nb,2,p\n", "id,X,kind\nd,4,q\nc,3,q\n")
    assert values(graph) == [[1, 0, 1], [1, 0, 2], [0, 1, 3], [0, 1, 4]]


def test_matrices_go_side_by_side(files):
    def load(*names):
        return load_graph(None, [files.path(name) for name in names], ReadOptions())

    np.save(files.path("a.npy"), [[1], [2]])
    np.save(files.path("long.npy"), [[1], [2], [3]])
    sparse.save_npz(files.path("b.npz"), sparse.csr_array([[3], [4]]))
    files.path("c.csv", "id,x\n0,1\n1,2\n")
    assert values(load("a.npy", "b.npz")) == [[1, 3], [2, 4]]
    with pytest.raises(InputError, match="3 rows are not the 2 nodes"):
        load("a.npy", "long.npy")
    with pytest.raises(InputError, match="cannot be joined"):
        load("a.npy", "c.csv")


def test_repeated_flags_add_up(sbmcd, files):
    tables = [files.path(f"{x}.csv", f"id,{x},{x}{x}\na,1,5\nb,2,3\n") for x in "xy"]
    flags = "--ignore-columns", "xx", "--ignore-columns", "yy", "--dry-run"
    said = sbmcd("fit", "--features", tables[0], "--features", tables[1], *flags).err
    assert "numbers from x.\n" in said and "numbers from y.\n" in said


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ("2020-01-02 2020-03-04 2021-05-06 2021-07-08", ("joined=2020", "joined=2021")),
        ("1.2.2020 1.2.2020 3.4.2021 3.4.2021", ("joined=1.2.2020", "joined=3.4.2021")),
    ],
)
def test_dates_can_describe(load, files, dates, expected):
    table = "id,joined\n" + "".join(map("{},{}\n".format, "abcd", dates.split(), strict=True))
    assert load(table).features is None and "set aside as dates: joined" in files.notes
    graph = load(table, describe="joined")
    assert (graph.features, graph.annotations.names) == (None, expected)
