"""Reads a table as edges, with the direction that it states."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.formats.attributes import columns_of
from sbmcd.formats.graphs.adjacency import read_adjacency, read_incidence
from sbmcd.formats.graphs.edge_header import has_header
from sbmcd.formats.graphs.ends import asked_names, find_ends, konect_kind, names_ends
from sbmcd.formats.graphs.two_mode import between_columns, check_one_mode, side_names
from sbmcd.formats.graphs.weights import read_weights
from sbmcd.formats.integer_ids import as_plain_integers
from sbmcd.formats.source import Source
from sbmcd.formats.tables.reader import SAMPLE, Expected, read_table
from sbmcd.formats.tables.rows import TEXT, matches
from sbmcd.formats.tables.table import Table


def read_edge_table(source: Source, options: ReadOptions, carry: bool = False) -> EdgeList:
    """An edge list, or an adjacency or incidence matrix saved as a table.

    `carry` keeps a list's other columns.
    """
    familiar = partial(
        names_ends, asked=asked_names(options.source, options.target, options.weight)
    )
    table = read_table(source, Expected(familiar, has_header, ("edges", "links", "ties")))
    if options.source is None and options.target is None and not familiar(table.names):
        if matrix := read_adjacency(table, options):
            return matrix
        if konect_kind(table) is None and (matrix := read_incidence(table, options)):
            return matrix

    first, second = find_ends(table, options)
    if matches(table.rows[:SAMPLE].column(first), r"[(\[][^)\]]*").all():
        table.refuse(np.ones(1, bool), first, "opens a bracket. Remove the brackets, or quote ids.")
    weights, origin = read_weights(table, options, (first, second))
    source.note(f"edges from {table.name(first)} to {table.name(second)}, {origin}.")
    sources, targets = (table.rows.exact(table.filled(index)) for index in (first, second))
    declared, names = konect_kind(table) == "bip", side_names(table, (first, second))
    if declared and options.two_mode is False:
        source.note("each side is numbered from 1, so ids get the prefix 'left-' or 'right-'.")
        sources, targets = _prefixed("left-", sources), _prefixed("right-", targets)
    edges = EdgeList.from_ends(sources, targets, weights)
    edges = replace(edges, ids=as_plain_integers(source, edges.ids))
    if carry:
        counters = set(range(table.width)) - set(table.data_columns)
        edges = replace(edges, edge_columns=columns_of(table, {first, second, *counters}))
    if options.two_mode or (declared and options.two_mode is None):
        return between_columns(edges, names)
    if options.two_mode is None:
        check_one_mode(source, edges, names)
    return with_direction(edges, _arrows(table), options)


def with_direction(edges: EdgeList, arrows: np.ndarray | None, options: ReadOptions) -> EdgeList:
    """Apply `--directed`, else what the file says of each edge.

    In a directed graph, an edge that the file calls undirected goes both ways, unless the file
    calls them all so: then `--directed` can only mean that the file is wrong.
    """
    stated = arrows is not None and bool(arrows.any())
    directed = stated if options.directed is None else options.directed
    if arrows is None or not (stated and directed) or arrows.all():
        return replace(edges, directed=directed)
    rows = np.append(np.arange(len(arrows)), np.flatnonzero(~arrows))
    return replace(
        edges,
        sources=np.concatenate([edges.sources, edges.targets[~arrows]]),
        targets=np.concatenate([edges.targets, edges.sources[~arrows]]),
        weights=None if edges.weights is None else edges.weights[rows],
        directed=True,
        edge_columns=edges.edge_columns and edges.edge_columns.take(rows),
    )


def _arrows(table: Table) -> np.ndarray | None:
    """Which edges are directed, by KONECT's first line or Gephi's Type column."""
    if konect_kind(table) == "asym":
        return np.ones(len(table), dtype=bool)
    for index in table.headed("type"):
        if matches(table.column(index).unique(), "(un)?directed|mutual|").all():
            return matches(table.column(index), "directed")
    return None


def _prefixed(prefix: str, ids: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(ids.cast(TEXT), 0, 0, prefix)
