"""Writes each node's communities."""

import numpy as np
import pyarrow as pa

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.formats.tables.spreadsheet import ASSIGNMENT_COLUMNS
from sbmcd.formats.writers import check_format, write_table


def write_assignments(membership: Membership, graph: Graph, path: str | None) -> None:
    table = _as_table(membership)
    check_format(graph, path, table.num_rows)
    write_table(table, graph, path)


def _as_table(membership: Membership) -> pa.Table:
    """A row for each membership, the strongest first; community -1 for a node that has none."""
    entries = membership.matrix.tocoo()
    unplaced = np.flatnonzero(np.diff(membership.matrix.indptr) == 0)
    node = np.concatenate([entries.row, unplaced])
    community = np.concatenate([entries.col, np.full(len(unplaced), -1)])
    confidence = np.concatenate([entries.data, np.zeros(len(unplaced))])
    order = np.lexsort((community, -confidence, node) if membership.overlapping else (node,))
    rounded = np.where(community < 0, 0, np.maximum(confidence.round(4), 1e-4))
    columns = [membership.ids.take(node[order]), community[order], rounded[order]]
    return pa.table(columns, ASSIGNMENT_COLUMNS)
