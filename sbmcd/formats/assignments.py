"""Writes each node's communities."""

import numpy as np
import pyarrow as pa

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.core.sides import side_by_side
from sbmcd.formats.tables.spreadsheet import ASSIGNMENT_COLUMNS
from sbmcd.formats.writers import check_format, write_table


def write_assignments(membership: Membership, graph: Graph, path: str | None) -> None:
    table = _as_table(membership, graph)
    check_format(graph, path, table.num_rows)
    write_table(table, graph, path)


def _as_table(membership: Membership, graph: Graph) -> pa.Table:
    """A row for each membership, the strongest first; community -1 for a node that has none."""
    entries = membership.matrix.tocoo()
    unplaced = np.flatnonzero(np.diff(membership.matrix.indptr) == 0)
    node = np.concatenate([entries.row, unplaced])
    community = np.concatenate([entries.col, np.full(len(unplaced), -1)])
    confidence = np.concatenate([entries.data, np.zeros(len(unplaced))])
    rank = side_by_side(graph.ids)[node] if graph.sides else node
    order = np.lexsort((community, -confidence, rank) if membership.overlapping else (rank,))
    rounded = np.where(community < 0, 0, np.maximum(confidence.round(4), 1e-4))
    columns = [graph.names.take(node[order]), community[order], rounded[order]]
    table = pa.table(columns, ASSIGNMENT_COLUMNS)
    if not graph.sides:
        return table
    return table.append_column("side", pa.array(graph.sides).take(1 * graph.second[node[order]]))
