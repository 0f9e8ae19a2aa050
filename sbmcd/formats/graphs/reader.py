"""Reads the edges of a file in any format."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.attributes import Columns, NodeColumns
from sbmcd.core.build import EdgeList
from sbmcd.formats import matrices
from sbmcd.formats.attributes import columns_of
from sbmcd.formats.graphs.arrays import read_matrix_edges
from sbmcd.formats.graphs.dot import read_dot
from sbmcd.formats.graphs.edge_table import read_edge_table, with_direction
from sbmcd.formats.graphs.gml import read_gml
from sbmcd.formats.graphs.graph_file import GraphFile
from sbmcd.formats.graphs.neighbours import read_adjacency_lists, read_metis, read_sif
from sbmcd.formats.graphs.node_link import read_node_link
from sbmcd.formats.graphs.pajek import read_pajek
from sbmcd.formats.graphs.two_mode import SIDE_ATTRIBUTES, between_nodes
from sbmcd.formats.graphs.ucinet import read_dl
from sbmcd.formats.graphs.weights import read_weights, refuse_weight
from sbmcd.formats.graphs.xml import read_gexf, read_graphml
from sbmcd.formats.integer_ids import as_plain_integers
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import shown

_READERS = {
    "graphml": read_graphml,
    "gexf": read_gexf,
    "gml": read_gml,
    "pajek": read_pajek,
    "nodelink": read_node_link,
    "dot": read_dot,
}
WITH_ATTRIBUTES = tuple(_READERS)
"""The formats whose nodes have attributes."""
_WITHOUT_COLUMNS = {
    "metis": read_metis,
    "adjlist": read_adjacency_lists,
    "sif": read_sif,
    "dl": read_dl,
}
_WEIGHTS = {"gml": ("weight", "value"), "nodelink": ("weight", "value", "strength")}


def read_edges(source: Source, options: ReadOptions, carry: bool = False) -> EdgeList:
    """`carry` keeps the edges' other columns."""
    if source.format in matrices.FORMATS:
        return read_matrix_edges(source, options)
    if source.format in _WITHOUT_COLUMNS:
        refuse_weight(source, options)
        edges = _WITHOUT_COLUMNS[source.format](source, options)
        return between_nodes(source, edges) if options.two_mode and not edges.sides else edges
    if source.format not in WITH_ATTRIBUTES:
        return read_edge_table(source, options, carry)

    file = read_graph_file(source, options)
    usual = _WEIGHTS.get(source.format, ("weight",))
    weights, origin = read_weights(file.edges, options, (0, 1), usual, default=1)
    source.note(f"read as {source.format}, {origin}.")
    if unused := [name for name in file.nodes.names[1:] if name not in ("label", "bipartite")]:
        source.note(
            f"node attributes shape the fit only if the file is --features: {shown(unused)}."
        )
    ends = (file.edges.column(file.edges.filled(index)) for index in (0, 1))
    edges = EdgeList.from_ends(next(ends), next(ends), weights)
    declared = file.nodes.column(file.nodes.filled(0)).cast(pa.string())
    ids = as_plain_integers(source, pa.concat_arrays([edges.ids, declared]))
    others = columns_of(file.edges, (0, 1)) if carry else None
    edges = replace(edges, ids=ids, edge_columns=others)
    stated = source.format == "pajek" and bool(file.nodes.headed("bipartite"))
    if options.two_mode or (stated and options.two_mode is None):
        columns = [index for name in SIDE_ATTRIBUTES for index in file.nodes.headed(name)]
        attributes = [file.nodes.column(index).to_pylist() for index in columns]
        edges = between_nodes(source, edges, attributes)
    else:
        edges = with_direction(edges, file.arrows, options)
    own = edges.ids[len(edges.ids) - len(declared) :]
    parts = [NodeColumns(source.name, own, columns_of(file.nodes), 0)]
    if any(drawn := file.drawn_labels):
        parts.append(NodeColumns(source.name, own, Columns(["label"], lambda _: pa.array(drawn))))
    return replace(edges, node_columns=tuple(parts))


def read_graph_file(source: Source, options: ReadOptions) -> GraphFile:
    """The nodes and edges of a file in one of `WITH_ATTRIBUTES`."""
    with source.parsing(source.format), _without_collections():
        records = _READERS[source.format](source)
        if not options.ignore_labels:
            records.name_by_label(source)
        return records.tables(source)


@contextmanager
def _without_collections() -> Iterator[None]:
    """A parser makes millions of containers and no cycle. Visiting them takes half of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
