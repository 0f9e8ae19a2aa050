"""From files to a Graph, with an account of what was read."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.attributes import Attributes
from sbmcd.core.build import EdgeList, build_graph
from sbmcd.core.graph import Graph
from sbmcd.core.ids import canonical, lookalikes, strays
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.formats.attributes import gather
from sbmcd.formats.features import NodeFeatures, read_features
from sbmcd.formats.graphs.reader import read_edges
from sbmcd.formats.matrices import open_features
from sbmcd.formats.names import find_names
from sbmcd.formats.source import check_one_stdin, open_source
from sbmcd.neural.world import ALONE, World


def load_graph(
    edges: str | None,
    features: str | Sequence[str] | None,
    options: ReadOptions,
    observer: Observer = SILENT,
    encoding: dict[str, Any] | None = None,
    world: World = ALONE,
    carry: bool = False,
) -> Graph:
    """Read the files at these paths; `-` is standard input. Without `edges` no node has an edge.

    `encoding` is a model's `Features.encoding`, which makes the features come out as its columns.
    The members of a `world` leave the features of a `.npy` file on the disk. `carry` keeps all
    columns of the input, to be written into a graph file.
    """
    paths = [features] if isinstance(features, str) else features or ()
    check_one_stdin(edges, *paths)

    def joined(linked: pa.Array | None) -> NodeFeatures:
        sources = [open_features(path, options.feature_layout, observer) for path in paths]
        sides = listed.sides if listed else None
        return read_features(sources, options, linked, encoding, world.size > 1, sides)

    listed: EdgeList | None = None
    with observer.stage("Reading"):
        if edges is not None:
            listed = read_edges(open_source(edges, options.edge_layout, observer), options, carry)
        graph = assemble(listed, joined if paths else None, options, observer, carry)
    listed = None
    pa.default_memory_pool().release_unused()
    if world.size > 1:
        _check_shared(graph, world)
    return graph


def _check_shared(graph: Graph, world: World) -> None:
    """Refuses what the members would fail to agree on, and so wait for each other for ever."""
    if graph.nodes < world.size:
        raise InputError(f"{world.size} processes cannot share {graph.nodes} nodes. Start fewer.")
    arcs = graph.signed
    checksums = [zlib.crc32(array.data) for array in (arcs.indptr, arcs.indices, arcs.data)]
    own = checksums, graph.directed, graph.features and graph.features.encoding
    if any(other != own for other in world.each(own)):
        raise InputError(
            "The processes read different graphs. Give every machine the same files and flags."
        )


def assemble(
    edges: EdgeList | None,
    features: Callable[[pa.Array | None], NodeFeatures] | None,
    options: ReadOptions,
    observer: Observer,
    carry: bool = False,
) -> Graph:
    """`features` reads them, given the ids of the edges."""
    if edges is None and features is None:
        raise InputError("There is nothing to read. Give edges, --features or both.")
    if edges is None and options.two_mode:
        raise InputError("The sides of a two-mode graph come from its edges. Give them.")
    if features is None and options.describe:
        raise InputError("--describe names columns of a feature table. Give it with --features.")
    nowhere = np.empty(0, dtype=int)
    no_edges = EdgeList(pa.array([], pa.string()), nowhere, nowhere, None, bool(options.directed))
    listed, found = edges or no_edges, None
    if features is not None:
        found = features(edges.ids.unique() if edges else None)
        listed = replace(listed, ids=pa.concat_arrays([listed.ids, found.ids]))
    captions, attributes = _names_and_attributes(listed, found, options, observer, carry)
    found = found and replace(found, tables=())  # Their memory is free before the graph is built.
    graph = build_graph(listed, options.count_repeats, observer)
    graph = replace(graph, captions=captions, attributes=attributes)
    _describe(graph, edges is not None, observer)
    return (
        replace(graph, features=found.features, annotations=found.annotations) if found else graph
    )


def _names_and_attributes(
    edges: EdgeList,
    found: NodeFeatures | None,
    options: ReadOptions,
    observer: Observer,
    carry: bool,
) -> tuple[pa.Array | None, Attributes | None]:
    parts = [*(found.tables if found else ()), *edges.node_columns]
    if not (parts or carry or options.name_column):
        return None, None
    ids = found.ids if found else canonical(edges.ids)[0]
    names = find_names(parts, ids, options.name_column, observer)
    return names, gather(parts, edges, ids) if carry else None


def _describe(graph: Graph, has_edge_file: bool, observer: Observer) -> None:
    sides = [graph.names.filter(graph.second == side) for side in (0, 1)] if graph.sides else []
    for ids in sides or [graph.ids]:
        if twins := lookalikes(ids):
            observer.note(
                f"Ids such as '{twins[0]}' and '{twins[1]}' look alike but are two nodes."
            )
        if len(odd := strays(ids)):
            observer.note(
                f"Nodes whose id is no integer, unlike the rest: {len(odd):,}, such as '{odd[0]}'."
            )
    if not has_edge_file:
        observer.note(f"Read {graph.nodes:,} nodes.")
        return
    kind = "directed" if graph.directed else "undirected"
    if graph.sides:
        counts = (f"{len(ids):,} {name}" for ids, name in zip(sides, graph.sides, strict=True))
        kind = f"two-mode: {' and '.join(counts)}"
    kind += ", weighted" if graph.weighted else ""
    kind += f", {graph.negative_edges:,} negative" if graph.negative_edges else ""
    alone = graph.nodes - np.count_nonzero(graph.linked)
    without = f"; nodes without an edge: {alone:,}" if alone else ""
    observer.note(f"Read {graph.nodes:,} nodes and {graph.edges:,} edges ({kind}){without}.")
