"""Python objects as input. They are told by what they can do, so that no library is imported.

Tables and matrices become files in memory, and so are read by the very rules of files.
"""

import io
import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.config.reading import Layout, ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.ids import canonical
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.formats.source import Source, open_source


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_networkx(value: Any) -> bool:
    return hasattr(type(value), "is_multigraph")


def is_geometric(value: Any) -> bool:
    return hasattr(type(value), "edge_index")


def is_table(value: Any) -> bool:
    return hasattr(value, "columns") or isinstance(value, Mapping)


def as_source(value: Any, name: str, layout: Layout, observer: Observer) -> Source:
    """A path, a table or a matrix. `name` is `graph` or `features`."""
    if is_path(value):
        return open_source(os.fspath(value), layout, observer)
    content = io.BytesIO()
    if is_table(value):
        from pyarrow.parquet import write_table

        write_table(_as_arrow(value, name), content, compression="none", use_dictionary=False)
        kind = "parquet"
    elif sparse.issparse(value):
        sparse.save_npz(content, sparse.csr_array(value), compressed=False)
        kind = "npz"
    else:
        np.save(content, _as_numbers(value, name))
        kind = "npy"
    return Source(name, content.getvalue(), replace(layout, format=kind), observer)


def networkx_edges(network: Any, options: ReadOptions) -> EdgeList:
    """Weights come from the edges' `weight` attribute, or the one that the options name."""
    if not len(network):
        raise InputError("graph: it has no node.")
    directed = network.is_directed() if options.directed is None else options.directed
    if directed and not network.is_directed():
        network = network.to_directed(as_view=True)
    place = {node: index for index, node in enumerate(network)}
    edges = list(network.edges(data=options.weight or "weight"))
    ends = np.array([(place[source], place[target]) for source, target, _ in edges], int)
    sources, targets = ends.reshape(-1, 2).T
    listed = EdgeList(_as_ids(list(place)), sources, targets, None, directed)
    if options.unweighted or all(weight is None for *_, weight in edges):
        if options.weight:
            raise InputError(f"graph: no edge has an attribute '{options.weight}'. Check weight=.")
        return listed
    for source, target, weight in edges:
        if not (weight is None or (isinstance(weight, Real) and 0 <= float(weight) < np.inf)):
            raise InputError(
                f"graph: the edge from {source!r} to {target!r} weighs {weight!r}, not a finite "
                "number from 0 up. Correct it, or give unweighted=True."
            )
    return replace(listed, weights=np.array([1 if w is None else w for *_, w in edges], float))


def networkx_features(network: Any, names: Sequence[str]) -> dict[str, list[Any]]:
    """These attributes of the nodes, as a table with the ids first."""
    columns = {name: [value for _, value in network.nodes(data=name)] for name in names}
    for name, values in columns.items():
        if all(value is None for value in values):
            raise InputError(f"features: no node has an attribute '{name}'.")
    cells = {name: [None if v is None else str(v) for v in columns[name]] for name in names}
    return {" ": [str(node) for node in network], **cells}


def geometric_adjacency(data: Any) -> sparse.csr_array:
    """The arcs of PyTorch Geometric's `Data`, with its `edge_weight` if it has one."""
    if data.edge_index is None:
        return sparse.csr_array((data.num_nodes, data.num_nodes))
    ends, weights = _as_numbers(data.edge_index, "graph"), data.edge_weight
    values = np.ones(ends.shape[-1], bool) if weights is None else _as_numbers(weights, "graph")
    try:
        return sparse.csr_array((values, tuple(ends)), (data.num_nodes, data.num_nodes))
    except (TypeError, ValueError) as fault:
        raise InputError(
            f"graph: edge_index does not fit its nodes or weights ({fault})."
        ) from fault


def has_integer_ids(value: Any, name: str, ids: pa.Array) -> bool:
    """Whether these ids are the rows of a matrix, or all in a table's columns of integers."""
    if not is_table(value):
        return not is_path(value)
    columns = _as_arrow(value, name).columns
    whole = [part for c in columns if pa.types.is_integer(c.type) for part in c.chunks]
    known = pa.chunked_array([part.cast(pa.string()) for part in whole], pa.string())
    return bool(pc.all(pc.is_in(ids, known.combine_chunks())).as_py())


def _as_ids(nodes: Sequence[Hashable]) -> pa.Array:
    """Any objects as node ids, which are text."""
    ids = pa.array([str(node) for node in nodes], pa.string())
    distinct, place = canonical(ids)
    if len(distinct) < len(ids):
        twin = distinct[np.bincount(place).argmax()]
        raise InputError(f"Two nodes are both written '{twin}'. Give each a name of its own.")
    return ids


def _as_arrow(table: Any, name: str) -> pa.Table:
    """A pandas index becomes the first column, and a column of mixed objects becomes text."""
    keep_row_numbers = name == "features"  # where they may be the ids
    try:
        if not hasattr(table, "select_dtypes"):
            return pa.table(dict(table) if isinstance(table, Mapping) else table)
        if any(table.index.names):
            table, keep_row_numbers = table.reset_index(), False
        mixed = [column for column, kind in table.dtypes.items() if kind == np.dtype(object)]
        table = table.astype(dict.fromkeys(mixed, "string")).rename(columns=str)
        return pa.Table.from_pandas(table, preserve_index=keep_row_numbers or None)
    except (pa.ArrowException, TypeError, ValueError) as fault:
        raise InputError(f"{name}: cannot be read as a table ({fault}).") from fault


def _as_numbers(value: Any, name: str) -> np.ndarray:
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense().numpy()
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.array(None)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(
            f"{name}: this {type(value).__name__} is not a matrix of numbers. Give a path, a data "
            "frame, a NumPy or SciPy matrix, a NetworkX graph or PyTorch Geometric's Data."
        )
    return array
