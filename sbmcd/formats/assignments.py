"""Writes each node's communities."""

import numpy as np
import pyarrow as pa

from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.core.sides import side_by_side
from sbmcd.formats.drawn import Look
from sbmcd.formats.own import ASSIGNMENT_COLUMNS, GROUP_COLUMN
from sbmcd.formats.writers import check_format, write_table


def write_assignments(
    membership: Membership, graph: Graph, path: str | None, look: Look | None = None
) -> None:
    """`look` is how a graph file draws the nodes."""
    table, _ = as_table(membership, graph)
    check_format(graph, path, table.num_rows)
    write_table(table, graph, path, look)


def as_table(membership: Membership, graph: Graph) -> tuple[pa.Table, np.ndarray]:
    """A row for each membership, the strongest first, and each row's node.

    A node that has none gets community -1.
    """
    entries = membership.matrix.tocoo()
    unplaced = np.flatnonzero(np.diff(membership.matrix.indptr) == 0)
    node = np.concatenate([entries.row, unplaced])
    community = np.concatenate([entries.col, np.full(len(unplaced), -1)])
    confidence = np.concatenate([entries.data, np.zeros(len(unplaced))])
    rank = side_by_side(graph.ids)[node] if graph.sides else node
    order = np.lexsort((community, -confidence, rank) if membership.overlapping else (rank,))
    rounded = np.where(community < 0, 0, np.maximum(confidence.round(4), 1e-4))
    node, community = node[order], community[order]
    table = pa.table([graph.names.take(node), community, rounded[order]], ASSIGNMENT_COLUMNS)
    if graph.sides:
        table = table.append_column("side", pa.array(graph.sides).take(1 * graph.second[node]))
    if isinstance(membership, Assignment) and membership.levels is not None:
        for level, labels in enumerate(membership.levels.T, 1):
            table = table.append_column(f"level_{level}", pa.array(labels[node], pa.int64()))
    if isinstance(membership, Assignment) and membership.groups is not None:
        groups = pa.array(["", *membership.groups], pa.string())
        table = table.append_column(GROUP_COLUMN, groups.take(community + 1))
    return table, node
