"""Several tables about the same nodes, as one set of named columns."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from sbmcd.config.reading import ReadOptions
from sbmcd.core.ids import positions
from sbmcd.core.sides import Sides, is_second, plain
from sbmcd.errors import InputError
from sbmcd.formats.nodes import read_node_table
from sbmcd.formats.sides import on_sides
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import Table
from sbmcd.preprocess.table import caseless


@dataclass(frozen=True, eq=False)
class NodeTable:
    table: Table
    id_column: int | None
    ids: pa.Array


Place = tuple[NodeTable, int]
"""A column of a table."""


def read_node_tables(
    sources: Sequence[Source],
    options: ReadOptions,
    linked: pa.Array | None,
    sides: Sides | None = None,
) -> list[NodeTable]:
    """`linked` is the ids of the edges. Without edges, the first table tells what ids look like."""
    tables: list[NodeTable] = []
    for source in sources:
        if sides:
            tables.append(_of_a_side(source, options, linked, sides))
            continue
        known = tables[0].ids if linked is None and tables else linked
        tables.append(NodeTable(*read_node_table(source, options, known)))
        if linked is not None:
            _check_join(source, linked, tables[-1].ids)
    return tables


def _of_a_side(source: Source, options: ReadOptions, linked: pa.Array, sides: Sides) -> NodeTable:
    table, index, ids = read_node_table(source, options, plain(linked), sides)
    names = [] if index is None else [table.name(index)]
    ids, doubtful = on_sides(ids, names, linked, sides)
    if doubtful is not None:
        raise source.error(
            f"its id '{doubtful}' is a node on both sides. "
            f"Name its column of ids {sides[0]} or {sides[1]}, after the side that it describes."
        )
    described = np.isin(is_second(linked), is_second(ids))
    _check_join(source, linked.filter(described), ids)
    return NodeTable(table, index, ids)


def _check_join(source: Source, linked: pa.Array, own: pa.Array) -> None:
    lost = linked.filter(positions(linked, own) < 0)
    if len(lost) == len(linked):
        raise source.error(
            f"none of its ids, such as '{plain(own)[0]}', is an id of the edges, such as "
            f"'{plain(linked)[0]}'. Spell them alike, or give --id-column."
        )
    if len(lost):
        source.note(f"nodes without a row, filled in: {len(lost):,}, such as '{plain(lost)[0]}'.")


def named_columns(tables: Sequence[NodeTable]) -> dict[str, list[Place]]:
    """Columns of one name are one if their tables share a side and no node.

    Else the later gains ` (2)`.
    """

    @cache
    def apart(first: NodeTable, second: NodeTable) -> bool:
        alike = is_second(first.ids).any() == is_second(second.ids).any()
        return first is not second and alike and bool((positions(first.ids, second.ids) < 0).all())

    seen: Counter[str] = Counter()
    columns: dict[str, tuple[str, list[Place]]] = {}
    for own in tables:
        for index, name in enumerate(own.table.names):
            first = columns.get(caseless(name))
            if first and all(apart(own, other) for other, _ in first[1]):
                first[1].append((own, index))
                continue
            distinct = name
            while caseless(distinct) in columns:
                seen[caseless(name)] += 1
                distinct = f"{name} ({seen[caseless(name)] + 1})"
            columns[caseless(distinct)] = distinct, [(own, index)]
    return dict(columns.values())


def flagged_columns(tables: Sequence[NodeTable], given: str | None, flag: str) -> set[Place]:
    """The columns that a flag lists, in each table that has them."""
    whole = any(given in own.table.names for own in tables)
    found: set[Place] = set()
    for name in filter(None, map(str.strip, [given or ""] if whole else (given or "").split(","))):
        places = set()
        for own in tables:
            with suppress(InputError):
                places.add((own, own.table.find(name, flag)))
        found |= places or {(tables[0], tables[0].table.find(name, flag))}
    return found
