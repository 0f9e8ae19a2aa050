import contextlib
import csv
import io

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sbmcd.config.reading import FORMATS, ReadOptions
from sbmcd.core.build import EdgeList, build_graph
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.assignments import write_assignments
from sbmcd.formats.labels import read_labels
from sbmcd.workflows.load import load_graph

IDS = st.text("ab01é名 \t\n\r\"',;=-<&", min_size=1, max_size=4).filter(lambda id: id == id.strip())
WEIGHTS = st.floats(1e-9, 1e9)
PIECES = [
    *'ab012 \t\n\r,;"#%-.[]{}\0é',
    "source",
    "id",
    "weight",
    "graph [",
    "*Vertices ",
    "*Edges",
]


@st.composite
def edge_rows(draw):
    ids = st.sampled_from(draw(st.lists(IDS, min_size=2, max_size=5, unique=True)))
    return draw(st.lists(st.tuples(ids, ids, WEIGHTS), min_size=1, max_size=25))


def as_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def built(rows, directed):
    sources, targets, weights = zip(*rows, strict=True)
    ends = pa.array(sources), pa.array(targets)
    return build_graph(EdgeList.from_ends(*ends, np.array(weights), directed))


def as_bytes(graph):
    matrices = [graph.adjacency, *([graph.features.matrix] if graph.features else [])]
    arrays = [(m.data, m.indices, m.indptr) for m in map(sparse.csr_array, matrices)]
    return graph.ids.to_pylist(), [array.tobytes() for three in arrays for array in three]


@given(edge_rows(), st.booleans())
def test_the_adjacency_is_the_sum_of_the_rows(rows, directed):
    graph = built(rows, directed)
    ids = graph.ids.to_pylist()
    expected = np.zeros((len(ids), len(ids)))
    for source, target, weight in rows:
        expected[ids.index(source), ids.index(target)] += weight * (source != target)
    np.testing.assert_allclose(graph.adjacency.toarray(), expected + expected.T * (not directed))
    assert graph.adjacency.has_canonical_format


@given(edge_rows(), st.booleans(), st.sampled_from(",;\t|"))
def test_text_gives_the_graph_that_was_written(scratch, rows, directed, separator):
    text = as_text([("source", "target", "weight"), *rows], separator)
    graph = scratch.graph(text, directed=directed, decimal="point")
    assert as_bytes(graph) == as_bytes(built(rows, directed))


@given(edge_rows(), st.booleans(), st.sampled_from(["g.graphml", "g.gexf"]))
def test_graph_files_give_the_graph_that_was_written(scratch, rows, directed, name):
    graph = built(rows, directed)
    found = Membership.from_labels(graph.ids, np.zeros(graph.nodes, int))
    write_assignments(found, graph, scratch.path(name))
    assert as_bytes(scratch.graph(name=name)) == as_bytes(graph)


@given(edge_rows(), st.data())
def test_the_order_of_rows_leaves_no_trace(scratch, edges, data):
    cells = st.tuples(st.none() | WEIGHTS, st.sampled_from(["", "red", "Red", "blue"]))
    nodes = [(id, *data.draw(cells)) for id in sorted({row[0] for row in edges})]

    def read(edges, nodes):
        first = scratch.path("e.csv", as_text([("from", "to", "weight"), *edges]))
        second = scratch.path("n.csv", as_text([("id", "size", "colour"), *nodes]))
        graph = load_graph(first, second, ReadOptions())
        return as_bytes(graph), graph.features and graph.features.encoding

    shuffled = (data.draw(st.permutations(rows)) for rows in (edges, nodes))
    assert read(*shuffled) == read(edges, nodes)


@settings(max_examples=150)
@given(
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.just("text") | st.sampled_from(FORMATS),
)
def test_any_bytes_give_a_result_or_a_clean_error(scratch, content, extension):
    path = scratch.path(f"any.{extension}", content)
    for paths in ((path, None), (None, path)):
        with contextlib.suppress(InputError):
            assert load_graph(*paths, ReadOptions()).nodes > 0
    with contextlib.suppress(InputError):
        assert len(read_labels(path).ids) > 0
