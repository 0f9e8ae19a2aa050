"""Reads the edges of a file in any format."""

from dataclasses import replace

import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.formats import matrices
from sbmcd.formats.edges import read_edge_table, read_weights, with_direction
from sbmcd.formats.gml import read_gml
from sbmcd.formats.graph_file import GraphFile
from sbmcd.formats.neighbours import read_adjacency_lists, read_metis
from sbmcd.formats.pajek import read_pajek
from sbmcd.formats.source import Source
from sbmcd.formats.table import shown
from sbmcd.formats.xml_graphs import read_gexf, read_graphml

_READERS = {"graphml": read_graphml, "gexf": read_gexf, "gml": read_gml, "pajek": read_pajek}
FORMATS = tuple(_READERS)
"""The formats whose nodes have attributes."""


def read_edges(source: Source, options: ReadOptions) -> EdgeList:
    if source.format in matrices.FORMATS:
        return matrices.read_matrix_edges(source, options)
    if source.format == "metis":
        return read_metis(source, options)
    if source.format == "adjlist":
        return read_adjacency_lists(source, options)
    if source.format not in FORMATS:
        return read_edge_table(source, options)

    file = read_graph_file(source, options)
    usual = "weight|value" if source.format == "gml" else "weight"
    weights, origin = read_weights(file.edges, options, (0, 1), usual, default=1)
    source.note(f"read as {source.format}, {origin}.")
    if unused := [name for name in file.nodes.names[1:] if name != "label"]:
        source.note(f"node attributes are used only if the file is --features: {shown(unused)}.")
    edges = EdgeList.from_ends(file.edges.ids(0), file.edges.ids(1), weights)
    ids = pa.concat_arrays([edges.ids, file.nodes.ids(0).cast(pa.string())])
    return with_direction(replace(edges, ids=ids), file.arrows, options)


def read_graph_file(source: Source, options: ReadOptions) -> GraphFile:
    """The nodes and edges of a file in one of `FORMATS`."""
    with source.parsing(source.format):
        records = _READERS[source.format](source)
        if source.format in ("gml", "pajek") and not options.ignore_labels:
            records.name_by_label(source)
        return records.tables(source)
