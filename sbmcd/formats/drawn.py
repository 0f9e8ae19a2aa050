"""What a graph file holds: the answer, the input's attributes, and how the nodes look."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.attributes import Attributes
from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.formats.own import GROUP_ATTRIBUTE, GROUP_COLUMN
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import key

_OF_NODES = "id|label|[xyzrgb]|size|colou?r|side|communit(y|ies|ytitle)|confidences?"
_OF_NODES += r"|level\d+|knownlabel"
_OF_EDGES = "id|source|target|weight|[rgb]|colou?r"
"""The keys that Gephi or sbmcd gives a meaning. An input's column of such a name is renamed."""
_MERGED_VALUES = 10


@dataclass(frozen=True)
class Look:
    """A row for each node of the graph."""

    points: np.ndarray
    radii: np.ndarray
    colours: np.ndarray
    """Red, green and blue, from 0 to 255."""
    titles: pa.Array
    """Of each node's strongest community."""


@dataclass(frozen=True)
class Drawn:
    directed: bool
    ids: pa.Array
    labels: pa.Array
    nodes: dict[str, pa.Array]
    """Typed attributes, null where a node has none."""
    ends: tuple[np.ndarray, np.ndarray]
    weights: np.ndarray | None
    edges: dict[str, pa.Array]
    look: Look | None


def as_drawn(table: pa.Table, graph: Graph, look: Look | None) -> Drawn:
    """`table` is the assignments. Nodes keep the graph's order."""
    nodes = _answer(table, graph)
    if look:
        nodes["community_title"] = look.titles
    arcs = graph.signed.tocoo() if graph.directed else sparse.triu(graph.signed)
    ends, edges = (arcs.row, arcs.col), {}
    if graph.attributes:
        given = graph.attributes.nodes.items()
        nodes |= _renamed(
            {name: cells for name, cells in given if not _is_label(name, cells, graph)}, _OF_NODES
        )
        edges = _renamed(_on_edges(graph, graph.attributes, ends, arcs.data), _OF_EDGES)
    weights = arcs.data if graph.weighted else None
    return Drawn(graph.directed, graph.names, graph.shown, nodes, ends, weights, edges, look)


def _answer(table: pa.Table, graph: Graph) -> dict[str, pa.Array]:
    """Each node has its strongest community; in a cover, it lists them all as well."""
    listed = table["node"].combine_chunks()
    first = positions(graph.names, listed)
    spelt = {GROUP_COLUMN: GROUP_ATTRIBUTE}
    columns = {
        spelt.get(name, name): table[name].combine_chunks().take(first)
        for name in table.column_names[1:]
    }
    if table.num_rows > graph.nodes:
        starts = np.sort(first)
        for name, plural in (("community", "communities"), ("confidence", "confidences")):
            cells = table[name].combine_chunks().cast(pa.string())
            lists = pa.ListArray.from_arrays(np.append(starts, len(cells)), cells)
            columns[plural] = pc.binary_join(lists, " ").take(starts.searchsorted(first))
    return columns


def _is_label(name: str, cells: pa.Array, graph: Graph) -> bool:
    return key(name) == "label" and pc.all(pc.equal(cells, graph.shown)).as_py()


def _on_edges(
    graph: Graph, given: Attributes, ends: tuple[np.ndarray, np.ndarray], weights: np.ndarray
) -> dict[str, pa.Array]:
    """A cell for each edge of the graph, without the columns that repeat its weight or arrow."""

    def pairs(first: np.ndarray, second: np.ndarray) -> pa.Array:
        if not graph.directed:
            first, second = np.minimum(first, second), np.maximum(first, second)
        return pa.array(first.astype(np.int64) << 32 | second)

    if not given.edges:
        return {}
    edge = pc.index_in(pairs(*given.ends), value_set=pairs(*ends))
    columns = {}
    for name, cells in given.edges.items():
        if key(name) == "type" and matches(cells.drop_null(), "(un)?directed|mutual").all():
            continue
        if key(name) != "weight" or not _sum_to(cells, edge, weights):
            columns[name] = _merged(cells, edge, len(weights))
    return columns


def _sum_to(cells: pa.Array, edge: pa.Array, weights: np.ndarray) -> bool:
    numbers = _typed(cells.fill_null("1").filter(edge.is_valid()))
    if not pa.types.is_integer(numbers.type) and not pa.types.is_floating(numbers.type):
        return False
    sums = np.bincount(edge.drop_null().to_numpy(), numbers.to_numpy(), len(weights))
    return np.allclose(sums, weights, atol=0)


def _merged(cells: pa.Array, edge: pa.Array, count: int) -> pa.Array:
    """Where the rows of one pair differ, their values are listed in order."""
    rows = pa.table({"edge": edge, "cell": cells}).drop_null()
    rows = rows.group_by(["edge", "cell"]).aggregate([])
    rows = rows.sort_by([("edge", "ascending"), ("cell", "ascending")])
    starts = rows["edge"].to_numpy().searchsorted(np.arange(count + 1))
    lists = pa.ListArray.from_arrays(starts, rows["cell"].combine_chunks())
    joined = pc.binary_join(pc.list_slice(lists, 0, _MERGED_VALUES), "; ")
    cut = pc.binary_join_element_wise(joined, "…", "; ")
    joined = pc.if_else(np.diff(starts) > _MERGED_VALUES, cut, joined)
    return pc.if_else(np.diff(starts) > 0, joined, None)


def _renamed(columns: Mapping[str, pa.Array], reserved: str) -> dict[str, pa.Array]:
    """Typed, and distinct whatever their letter case, which Gephi ignores."""
    named: dict[str, pa.Array] = {}
    taken: set[str] = set()
    for name, cells in columns.items():
        while re.fullmatch(reserved, key(name)) or name.lower() in taken:
            name = f"input_{name}"
        taken.add(name.lower())
        named[name] = _typed(cells)
    return named


def _typed(cells: pa.Array) -> pa.Array:
    """Numbers and truths where every cell is one. `007` and long codes stay text."""
    filled = cells.drop_null()
    if matches(filled, "true|false").all():
        return pc.equal(pc.ascii_lower(cells), "true")
    if matches(filled, "0|-?[1-9][0-9]{0,17}").all():
        return cells.cast(pa.int64())
    if matches(filled, r"-?((0|[1-9][0-9]{0,14})(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,2})?").all():
        return cells.cast(pa.float64())
    return cells
