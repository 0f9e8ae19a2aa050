"""Reads node features and joins them to the nodes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.core.graph import Features
from sbmcd.core.ids import canonical, numbered, positions
from sbmcd.core.team import ALONE, Team
from sbmcd.features.table import Column, encode, fold, learn_encoding, why_useless
from sbmcd.formats import matrices
from sbmcd.formats.nodes import read_node_table
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_missing, is_number, read_numbers, stored_numbers
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table, shown

_TRUE, _FALSE = "true|yes", "false|no"
_DATE = r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{4})([ t]\d\d?:.*)?"


@dataclass(frozen=True)
class NodeFeatures:
    ids: pa.Array
    """The nodes of the edges and of the features together, in canonical order."""
    features: Features | None
    """A row for each in this process's share; None if the file has nothing of use."""


def read_features(
    source: Source,
    options: ReadOptions,
    linked: pa.Array | None,
    encoding: dict[str, Any] | None,
    team: Team = ALONE,
) -> NodeFeatures:
    """`linked` is the ids of the edges, if any. `encoding` is a model's, to be matched."""
    kind = "matrix" if source.format in matrices.FORMATS else "table"
    if encoding is not None and encoding["kind"] != kind:
        raise source.error(
            f"this is a {kind}, but the model was fitted on a feature {encoding['kind']}. "
            "Give features of the same kind."
        )
    if kind == "matrix":
        return _from_matrix(source, options, linked, encoding, team)

    table, id_column, own = read_node_table(source, options, linked)
    ids = canonical(own if linked is None else pa.concat_arrays([linked, own]))[0]
    rows = positions(ids, own)
    if linked is not None:
        _check_join(source, linked, own)
    columns = _choose_columns(table, id_column, options, encoding)
    if not columns:
        if linked is None:
            raise source.error("no column can tell nodes apart. Check the file, or add edges.")
        source.note("no column can tell nodes apart, so only the ids are used.")
        return NodeFeatures(ids, None)
    encoding = encoding or learn_encoding(columns)
    in_order = np.array_equal(rows, np.arange(len(own)))
    aligned = columns if in_order else {name: _take(cells, rows) for name, cells in columns.items()}
    features = encode(aligned, encoding)
    _describe(table, id_column, columns)
    own_rows = team.own(features.matrix)
    return NodeFeatures(ids, replace(features, matrix=own_rows, absent=ids.filter(rows < 0)))


def _from_matrix(
    source: Source,
    options: ReadOptions,
    linked: pa.Array | None,
    encoding: dict[str, Any] | None,
    team: Team,
) -> NodeFeatures:
    if options.id_column or options.ignore_columns or options.categorical:
        raise source.error(
            "--id-column, --ignore-columns and --categorical are for tables, but this is a matrix. "
            "Leave them out, or save it as CSV."
        )
    matrix, count = matrices.read_share(source, team)
    width = matrix.shape[1]
    if encoding is not None and encoding["width"] != width:
        raise source.error(
            f"it has {width:,} columns, but the model was fitted on {encoding['width']:,}. "
            "Give the same columns."
        )
    ids = numbered(count)
    if linked is not None and len(lost := linked.filter(positions(linked, ids) < 0)):
        raise source.error(
            f"its rows are nodes 0 to {count - 1}, so node '{canonical(lost)[0][0]}' of the edges "
            "has no row. Number the nodes from 0, or give a feature table with an id column."
        )
    source.note(f"{width:,} features; row i is node i, from 0.")
    return NodeFeatures(ids, Features(matrix, {"kind": "matrix", "width": width}))


def _check_join(source: Source, linked: pa.Array, own: pa.Array) -> None:
    lost = linked.filter(positions(linked, own) < 0)
    if len(lost) == len(linked):
        raise source.error(
            f"none of its ids, such as '{own[0]}', is an id of the edges, such as '{linked[0]}'. "
            "Spell them alike, or give --id-column."
        )
    if len(lost):
        source.note(f"nodes without a row, filled in: {len(lost):,}, such as '{lost[0]}'.")


def _choose_columns(
    table: Table, id_column: int | None, options: ReadOptions, encoding: dict[str, Any] | None
) -> dict[str, Column]:
    """The columns that a model asks for, or else all that are of use, by name."""
    ignored = _listed(table, options.ignore_columns, "--ignore-columns") | {id_column}
    names = _distinct_names(table)
    if encoding is not None:
        place = {fold(name): index for index, name in enumerate(names)}
        rules = encoding["columns"]
        if absent := [rule["name"] for rule in rules if fold(rule["name"]) not in place]:
            raise table.source.error(
                f"the model was fitted on columns that are not here: {shown(absent)}. Add them."
            )
        return {
            rule["name"]: _typed(table, place[fold(rule["name"])], numeric="fill" in rule)
            for rule in rules
        }

    categorical = _listed(table, options.categorical, "--categorical")
    columns, aside = {}, defaultdict(list)
    for index in sorted(set(table.data_columns) - ignored):
        column = _typed(table, index, numeric=False if index in categorical else None)
        dated = isinstance(column, pa.Array) and matches(column.drop_null(), _DATE).all()
        reason = why_useless(column) or ("dates" if dated else None)
        if reason == "constant" or (reason and index not in categorical):
            aside[reason].append(names[index])
        else:
            columns[names[index]] = column
    for reason, found in aside.items():
        table.source.note(f"set aside as {reason}: {shown(found)}.")
    return columns


def _listed(table: Table, given: str | None, flag: str) -> set[int]:
    wanted = [given] if given in table.names else (given or "").split(",")
    return {table.find(name.strip(), flag) for name in wanted if name and name.strip()}


def _distinct_names(table: Table) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for name in table.names:
        seen[fold(name)] += 1
        names.append(name if seen[fold(name)] == 1 else f"{name} ({seen[fold(name)]})")
    return names


def _typed(table: Table, index: int, numeric: bool | None) -> Column:
    """A column as numbers or as categories. Unless told, numbers are what nearly all cells hold."""
    if numeric is not False and (values := _plain_numbers(table, index)) is not None:
        return values
    cells = table.column(index)
    missing = is_missing(cells)
    if numeric is not False and (matches(cells, f"{_TRUE}|{_FALSE}") | missing).all():
        return np.where(missing, np.nan, matches(cells, _TRUE))
    if numeric is None:
        numeric = is_number(cells).sum() >= 0.75 * (~missing).sum()
    if not numeric:
        return pc.if_else(pa.array(missing), None, cells)
    values = read_numbers(table, index)
    table.refuse(
        ~np.isfinite(values) & ~missing,
        index,
        "is not a finite number like the rest of that column. "
        "Correct or empty it, or name the column in --categorical or --ignore-columns.",
    )
    return values


def _plain_numbers(table: Table, index: int) -> np.ndarray | None:
    """The quick way through a wide table of clean numbers."""
    if (values := stored_numbers(table, index)) is None:
        try:
            table.rows[:10].column(index).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        values = read_numbers(table, index)
    return values if np.isfinite(values).all() else None


def _take(column: Column, rows: np.ndarray) -> Column:
    """The cells at `rows`, and a missing one for -1."""
    if isinstance(column, np.ndarray):
        return np.append(column, np.nan)[rows]
    return column.take(pa.array(rows, mask=rows < 0))


def _describe(table: Table, id_column: int | None, columns: dict[str, Column]) -> None:
    numeric = [name for name, column in columns.items() if isinstance(column, np.ndarray)]
    categorical = [name for name, column in columns.items() if not isinstance(column, np.ndarray)]
    parts = [] if id_column is None else [f"ids from {table.name(id_column)}"]
    parts += [f"numbers from {shown(numeric, 5)}"] if numeric else []
    parts += [f"categories from {shown(categorical, 5)}"] if categorical else []
    table.source.note("; ".join(parts) + ".")
    if gaps := sum(np.isnan(columns[name]).sum() for name in numeric):
        table.source.note(f"missing numbers filled with their column's median: {gaps:,}.")
