"""Reads node features and joins them to the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.attributes import NodeColumns
from sbmcd.core.graph import Features
from sbmcd.core.ids import canonical, positions
from sbmcd.core.sides import Sides
from sbmcd.formats import matrices
from sbmcd.formats.attributes import columns_of
from sbmcd.formats.feature_columns import choose_columns
from sbmcd.formats.joining import NodeTable, Place, flagged_columns, named_columns, read_node_tables
from sbmcd.formats.names import naming_columns
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import shown
from sbmcd.preprocess.table import Column, caseless, encode, learn_encoding


@dataclass(frozen=True)
class NodeFeatures:
    ids: pa.Array
    """The nodes of the edges and of the features together, in canonical order."""
    features: Features | None
    """A row for each; None if the file has nothing of use."""
    annotations: Features | None = None
    """The columns of --describe."""
    tables: tuple[NodeColumns, ...] = ()
    """All columns, as they were written."""


def read_features(
    sources: Sequence[Source],
    options: ReadOptions,
    linked: pa.Array | None,
    encoding: dict[str, Any] | None,
    lazily: bool = False,
    sides: Sides | None = None,
) -> NodeFeatures:
    """`linked` is the ids of the edges, if any. `encoding` is a model's, to be matched.

    `lazily` leaves a lone `.npy` file on the disk.
    """
    kind, *kinds = ("matrix" if each.format in matrices.FORMATS else "table" for each in sources)
    source = sources[0]
    if set(kinds) - {kind}:
        raise source.error(
            f"this is a {kind}, and tables cannot be joined to matrices. "
            "Save the matrix as a table with an id column."
        )
    if encoding is not None and encoding["kind"] != kind:
        raise source.error(
            f"this is a {kind}, but the model was fitted on a feature {encoding['kind']}. "
            "Give features of the same kind."
        )
    if kind == "matrix" and sides:
        raise source.error(
            "a matrix does not say which side of a two-mode graph it describes. "
            f"Save it as a table whose column of ids is named {sides[0]} or {sides[1]}."
        )
    if kind == "matrix":
        return _from_matrices(sources, options, linked, encoding, lazily)

    tables = read_node_tables(sources, options, linked, sides)
    own = pa.concat_arrays([each.ids for each in tables])
    ids = canonical(own if linked is None else pa.concat_arrays([linked, own]))[0]
    places = named_columns(tables)
    ignored = flagged_columns(tables, options.ignore_columns, "--ignore-columns")
    written = tuple(_as_written(each, ignored) for each in tables)
    naming = {
        (each, index)
        for part, index in naming_columns(written, options.name_column)
        for each, own_part in zip(tables, written, strict=True)
        if own_part is part
    }
    columns, words = choose_columns(tables, places, ignored, naming, options, encoding)
    described = set() if encoding else flagged_columns(tables, options.describe, "--describe")
    shaping = {name: cells for name, cells in columns.items() if described.isdisjoint(places[name])}
    if not shaping and linked is None:
        raise source.error("no column can tell nodes apart. Check the file, or add edges.")
    if not columns:
        source.note("no column can tell nodes apart, so none shapes the communities.")
        return NodeFeatures(ids, None, tables=written)

    @cache
    def rows_in(*parts: NodeTable) -> np.ndarray | None:
        rows = positions(ids, pa.concat_arrays([part.ids for part in parts]))
        return None if np.array_equal(rows, np.arange(len(ids))) else rows

    aligned = {
        caseless(name): _take(cells, rows_in(*(part for part, _ in places[name])))
        for name, cells in columns.items()
    }
    absent = ids.filter(positions(ids, own) < 0)

    def encoded(chosen: dict[str, Column]) -> Features | None:
        if not chosen:
            return None
        rules = encoding or learn_encoding(chosen, words)
        cells = {rule["name"]: aligned[caseless(rule["name"])] for rule in rules["columns"]}
        return replace(encode(cells, rules), absent=absent)

    for each in tables:
        own_columns = {name: columns[name] for name in columns if each in dict(places[name])}
        _describe(each, own_columns, words, [name for name in own_columns if name not in shaping])
    others = {name: cells for name, cells in columns.items() if name not in shaping}
    return NodeFeatures(ids, encoded(shaping), encoded(others), written)


def _as_written(own: NodeTable, ignored: set[Place]) -> NodeColumns:
    names = frozenset(own.table.name(index) for each, index in ignored if each is own)
    return NodeColumns(own.table.source.name, own.ids, columns_of(own.table), own.id_column, names)


def _from_matrices(
    sources: Sequence[Source],
    options: ReadOptions,
    linked: pa.Array | None,
    encoding: dict[str, Any] | None,
    lazily: bool,
) -> NodeFeatures:
    """Side by side, in the order given."""
    source = sources[0]
    named = options.ignore_columns, options.categorical, options.text_columns, options.describe
    if options.id_column or any(named):
        raise source.error(
            "--id-column, --ignore-columns, --categorical, --text-columns and --describe are for "
            "tables, but this is a matrix. Leave them out, or save it as CSV."
        )
    read = (matrices.read_rows(each, lazily and len(sources) == 1) for each in sources)
    parts, (ids, *other_ids) = zip(*read, strict=True)
    for other, own in zip(sources[1:], other_ids, strict=True):
        if own != ids:
            raise other.error(
                f"its {len(own):,} rows are not the {len(ids):,} nodes of {source.name}. "
                "Give each matrix a row for every node."
            )
    matrix = parts[0]
    if len(parts) > 1 and any(map(sparse.issparse, parts)):
        matrix = sparse.hstack([sparse.csr_array(part) for part in parts], "csr")
    elif len(parts) > 1:
        matrix = np.hstack(parts)
    width = matrix.shape[1]
    if encoding is not None and encoding["width"] != width:
        raise source.error(
            f"it has {width:,} columns, but the model was fitted on {encoding['width']:,}. "
            "Give the same columns."
        )
    if linked is not None and len(lost := linked.filter(positions(linked, ids) < 0)):
        raise source.error(
            f"its rows are nodes {ids[0]} to {ids[-1]}, so node '{canonical(lost)[0][0]}' of the "
            "edges has no row. Name the nodes so, or give a feature table with an id column."
        )
    for each, share in zip(sources, parts, strict=True):
        rows = "" if each.format == "h5ad" else "; row i is node i, from 0"
        each.note(f"{share.shape[1]:,} features{rows}.")
    return NodeFeatures(ids, Features(matrix, {"kind": "matrix", "width": width}))


def _take(column: Column, rows: np.ndarray | None) -> Column:
    """The cells at `rows`, and a missing one for -1. None stands for all, in order."""
    if rows is None:
        return column
    if isinstance(column, np.ndarray):
        return np.append(column, np.nan)[rows]
    return column.take(pa.array(rows, mask=rows < 0))


def _describe(
    own: NodeTable, columns: dict[str, Column], words: dict[str, list[str]], apart: list[str]
) -> None:
    table, id_column = own.table, own.id_column
    numeric = [name for name, column in columns.items() if isinstance(column, np.ndarray)]
    categorical = [
        n for n, cells in columns.items() if isinstance(cells, pa.Array) and n not in words
    ]
    parts = [] if id_column is None else [f"ids from {table.name(id_column)}"]
    parts += [f"numbers from {shown(numeric, 5)}"] if numeric else []
    parts += [f"categories from {shown(categorical, 5)}"] if categorical else []
    parts += [f"{len(words[name]):,} words from {name}" for name in columns if name in words]
    parts += [f"only in the profiles: {shown(apart, 5)}"] if apart else []
    table.source.note("; ".join(parts) + ".")
    if gaps := sum(np.isnan(columns[name]).sum() for name in numeric):
        table.source.note(f"missing numbers: {gaps:,}.")
