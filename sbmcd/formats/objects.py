"""Tables and matrices in memory. They are told by what they can do, so no library is imported.

Each becomes a `Source`, and so is read by the very rules of files.
"""

import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.config.reading import Layout
from sbmcd.core.graph import Matrix
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.formats.source import InMemory, Source, open_source


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_annotated(value: Any) -> bool:
    return hasattr(type(value), "obsp")


def is_table(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(record, Mapping) for record in value)
    return hasattr(value, "columns") or (isinstance(value, Mapping) and not sparse.issparse(value))


def listed(value: Any) -> Any:
    """A tuple, a set, a view or an iterator as a list, and anything else as it is."""
    special = any(hasattr(type(value), name) for name in ("shape", "columns", "is_directed"))
    mapping = isinstance(value, Mapping) and not isinstance(value, Set)
    plain = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if plain and not (special or mapping or sparse.issparse(value)) else value


def as_source(value: Any, name: str, layout: Layout, observer: Observer) -> Source:
    """A path, a table, a matrix or AnnData. `name` is `graph` or `features`."""
    if is_path(value):
        return open_source(os.fspath(value), layout, observer)
    if is_annotated(value):
        kind, content = "h5ad", value
    elif is_table(value):
        kind, content = "parquet", _as_arrow(value, name)
    else:
        kind, content = "npy", as_numbers(value, name)
        content = sparse.csr_array(content) if sparse.issparse(content) else content
    return InMemory(name, b"", replace(layout, format=kind), observer, content)


def has_integer_ids(value: Any, name: str, ids: pa.Array) -> bool:
    """Whether these ids are the rows of a matrix, or all in a table's columns of integers."""
    if not is_table(value):
        return not is_path(value) and not is_annotated(value)
    columns = _as_arrow(value, name).columns
    whole = [part for c in columns if pa.types.is_integer(c.type) for part in c.chunks]
    known = pa.chunked_array([part.cast(pa.string()) for part in whole], pa.string())
    return bool(pc.all(pc.is_in(ids, known.combine_chunks())).as_py())


def _as_arrow(table: Any, name: str) -> pa.Table:
    """A pandas index becomes the first column, and a column of mixed objects becomes text."""
    keep_row_numbers = name == "features"  # where they may be the ids
    if isinstance(table, Mapping) and name == "graph" and _lists_neighbours(table):
        raise InputError("graph: a dict holds columns, not neighbours. Give networkx.Graph(it).")
    try:
        if isinstance(table, list):
            return pa.Table.from_struct_array(pa.array(table))
        if not hasattr(table, "select_dtypes"):
            return pa.table(dict(table) if isinstance(table, Mapping) else table)
        if any(table.index.names):
            table, keep_row_numbers = table.reset_index(), False
        mixed = [column for column, kind in table.dtypes.items() if kind == np.dtype(object)]
        table = table.astype(dict.fromkeys(mixed, "string")).rename(columns=str)
        return pa.Table.from_pandas(table, preserve_index=keep_row_numbers or None)
    except (pa.ArrowException, TypeError, ValueError) as fault:
        raise InputError(f"{name}: cannot be read as a table ({fault}).") from fault


def _lists_neighbours(table: Mapping[Any, Any]) -> bool:
    """Whether what would be the names of columns are all among the cells."""
    columns = [column for column in table.values() if isinstance(column, list | tuple | Set | dict)]
    return len(columns) > 1 and all(any(key in column for column in columns) for key in table)


def as_numbers(value: Any, name: str) -> Matrix:
    """A NumPy or SciPy array. A sparse tensor stays sparse, with its entries in their order."""
    if hasattr(value, "to_torch_sparse_coo_tensor"):
        value = value.to_torch_sparse_coo_tensor()
    if hasattr(value, "detach"):
        value = _from_torch(value.detach().cpu())
    if sparse.issparse(value):
        return value
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.array(None)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(
            f"{name}: this {type(value).__name__} is not a matrix of numbers. Give a path, a data "
            "frame, a matrix, edges as tuples, a NetworkX or igraph graph, Data or AnnData."
        )
    return array


def _from_torch(tensor: Any) -> Matrix:
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16.
        tensor = tensor.float()
    if "sparse" not in str(tensor.layout) or tensor.ndim != 2 or tensor.dense_dim():
        return tensor.to_dense().numpy()
    entries = tensor.to_sparse_coo().coalesce()
    places = tuple(entries.indices().numpy())
    return sparse.coo_array((entries.values().numpy(), places), tuple(tensor.shape))
