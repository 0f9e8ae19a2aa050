"""Gathers the input's columns, to be written again beside the communities."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.attributes import Attributes, Columns, NodeColumns
from sbmcd.core.build import EdgeList
from sbmcd.core.ids import positions
from sbmcd.formats.tables.table import Table


def columns_of(table: Table, without: Collection[int] = ()) -> Columns:
    kept = [index for index in range(table.width) if index not in without]
    return Columns([table.name(index) for index in kept], lambda at: table.column(kept[at]))


def aligned(part: NodeColumns, index: int, ids: pa.Array) -> pa.Array:
    """A column's cell for each of `ids`, or null."""
    rows = positions(ids, part.ids)
    return _with_nulls(part.columns.read(index)).take(pa.array(rows, mask=rows < 0))


def gather(parts: Sequence[NodeColumns], edges: EdgeList, ids: pa.Array) -> Attributes:
    """Columns of one name are one, unless they disagree about a node. Then one gains ` (2)`."""
    nodes: dict[str, pa.Array] = {}
    ignored = {name for part in parts for name in part.ignored}
    for part in parts:
        for index, name in enumerate(part.columns.names):
            if index != part.id_column and name not in ignored:
                _add(nodes, name, aligned(part, index, ids))
    listed: dict[str, pa.Array] = {}
    if edges.edge_columns:
        for index, name in enumerate(edges.edge_columns.names):
            _add(listed, name, _with_nulls(edges.edge_columns.read(index)))
    place = positions(edges.ids, ids)
    return Attributes(nodes, listed, (place[edges.sources], place[edges.targets]))


def _add(columns: dict[str, pa.Array], name: str, cells: pa.Array) -> None:
    if cells.null_count == len(cells):
        return
    distinct, count = name, 1
    while distinct in columns and pc.any(pc.not_equal(columns[distinct], cells)).as_py():
        distinct = f"{name} ({(count := count + 1)})"
    columns[distinct] = pc.coalesce(columns.get(distinct, cells), cells)


def _with_nulls(cells: pa.Array) -> pa.Array:
    cells = cells.cast(pa.string())
    return pc.if_else(pc.equal(cells, ""), None, cells)
