"""Writes what changed since an earlier answer."""

import numpy as np
import pyarrow as pa

from sbmcd.core.graph import Graph
from sbmcd.core.sides import is_second, plain
from sbmcd.errors import InputError
from sbmcd.formats.writers import check_format, holds_graph, write_table
from sbmcd.metrics.changes import Changes

_SCHEMA = pa.schema(
    [("change", pa.string()), ("node", pa.string())]
    + [(name, pa.int64()) for name in ("from", "to", "nodes")]
)


def check_changes(graph: Graph, path: str | None) -> None:
    if holds_graph(path):
        raise InputError(f"Cannot write '{path}': the changes are a table. Write .tsv instead.")
    check_format(graph, path)


def write_changes(changes: Changes, graph: Graph, path: str) -> None:
    table = changes_table(changes, graph)
    check_format(graph, path, table.num_rows)
    write_table(table, graph, path)


def changes_table(changes: Changes, graph: Graph) -> pa.Table:
    """A row for each flow of an event, and then one for each node that moved, came or went."""
    events, sizes, gone = changes.events(), np.bincount(changes.after + 1)[1:], changes.gone
    flows = [("born", None, number) for number in events["born"]]
    flows += [
        ("ended", e["community"], to) for e in events["ended"] for to in e["went_to"] or [None]
    ]
    flows += [("split", e["community"], to) for e in events["split"] for to in e["into"]]
    flows += [("merged", old, e["community"]) for e in events["merged"] for old in e["from"]]

    def count(old: int | None, new: int | None) -> int:
        return 0 if new is None else int(sizes[new] if old is None else changes.flows[old, new])

    rows = [
        {"change": c, "from": old, "to": new, "nodes": count(old, new)} for c, old, new in flows
    ]
    moved, new = changes.moved, ~changes.present
    of_nodes = [
        ("moved", graph.ids.filter(moved), changes.before[moved], changes.after[moved]),
        ("new", graph.ids.filter(new), None, changes.after[new]),
        ("gone", gone.ids, gone.labels, None),
    ]
    tables = [pa.Table.from_pylist(rows, _SCHEMA)]
    for change, ids, *ends in of_nodes:
        numbers = (pa.nulls(len(ids)) if end is None else end for end in ends)
        columns = [pa.repeat(change, len(ids)), plain(ids), *numbers, np.ones(len(ids), int)]
        tables.append(pa.table(columns, _SCHEMA.names).cast(_SCHEMA))
        if graph.sides:
            sides = pa.array(gone.sides if change == "gone" and gone.sides[1:] else graph.sides)
            tables[-1] = tables[-1].append_column("side", sides.take(1 * is_second(ids)))
    return pa.concat_tables(tables, promote_options="default")
