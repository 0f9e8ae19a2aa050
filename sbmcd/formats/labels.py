"""Reads communities: a truth, or assignments that were written earlier."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.config.reading import Layout, ReadOptions
from sbmcd.core.ids import canonical, composed, numbered
from sbmcd.core.membership import Membership
from sbmcd.core.observer import SILENT, Observer
from sbmcd.formats import matrices
from sbmcd.formats.graphs.reader import WITH_ATTRIBUTES, read_graph_file
from sbmcd.formats.nodes import ID_NAMES, names_ids
from sbmcd.formats.source import Source, open_source
from sbmcd.formats.tables.delimited import read_rows
from sbmcd.formats.tables.numbers import is_number, read_numbers
from sbmcd.formats.tables.reader import (
    SAMPLE,
    Expected,
    counts_up,
    find_table,
    read_table,
    words_above_numbers,
)
from sbmcd.formats.tables.rows import Rows, matches
from sbmcd.formats.tables.table import Table, key, shown

_LABEL_NAMES = (
    "(community|cluster|class|group|block|module|partition|truth|category)(id|name)?",
    "modularityclass|membership|groundtruth|gt",
    "labels?",
)
_FLAG = "--truth-column"


def read_labels(
    path: str,
    column: str | None = None,
    observer: Observer = SILENT,
    per_line: bool | None = None,
    layout: Layout | None = None,
) -> Membership:
    """`per_line` says whether each line is a community; by default the file's shape decides.

    Communities are numbered in the order of their names, so numbers from 0 up stay as they are.
    """
    source = open_source(path, layout or Layout(), observer)
    if source.format in matrices.FORMATS:
        return _from_matrix(source)
    if source.format in WITH_ATTRIBUTES:
        nodes = read_graph_file(source, ReadOptions()).nodes
        if column is None and nodes.headed("communities") and nodes.headed("confidences"):
            return _from_written_cover(nodes)
        return _from_table(nodes, 0, column)

    def familiar(cells: list[str]) -> bool:
        if column and not column.lstrip("-").isdigit():
            return key(column) in map(key, cells)
        return names_ids(cells)

    expected = Expected(familiar, _has_header, ("communities", "labels", "nodes"))
    if source.format in ("text", "adjlist"):
        rows = _label_rows(source)
        if per_line is None and column is None and _lists_nodes_communities(rows):
            source.note("read as a node and its communities on each line.")
            lines, labels = rows.tail(1)
            return _membership(rows.column(0).take(lines), labels)
        if per_line or (per_line is None and column is None and _lists_members(source, rows)):
            source.note("read as one community on each line.")
            titled = matches(rows.column(0), r"(circle|community|cluster)_?\d+|.+:").all()
            lines, ids = rows.tail(int(titled))
            return _membership(ids, numbered(len(rows)).take(lines))
        table = find_table(source, rows, expected)
    else:
        table = read_table(source, expected)
    return _from_table(table, _id_column(table), column)


def _label_rows(source: Source) -> Rows:
    """Numbers may be parted by tabs and spaces in one line, as the LFR benchmark writes them."""
    if re.fullmatch(rb"[0-9\s]*", source.data) and b" " in source.data:
        source = replace(source, layout=replace(source.layout, separator="space"))
    return read_rows(source)


def _lists_nodes_communities(rows: Rows) -> bool:
    """The LFR benchmark's layout: nodes 1, 2, 3..., each followed by one community or more."""
    ragged = len(rows) > 4 and 2 == rows.counts.min() < rows.counts.max()
    return ragged and counts_up(rows.column(0).to_pylist())


def _lists_members(source: Source, rows: Rows) -> bool:
    """Whether lines are communities. Rows of a table are all as long, and their labels repeat."""
    top = [rows.row(index) for index in range(min(len(rows), 5))]
    if ".cmty" in source.name or not top:
        return bool(top)
    if any(map(names_ids, top)) or not top[0][0]:
        return False
    sample = rows[:SAMPLE]
    long = np.bincount(sample.tail(0)[0]) > 2
    if long.mean() < 0.1 or (len(sample) > 4 and not long[1:].any()):
        return False
    if len(set(sample.counts)) > 1:
        return True
    for index in range(1, min(sample.counts[0], SAMPLE)):
        cells = [cell for cell in sample.column(index).to_pylist() if cell]
        if len(set(cells)) < 0.7 * len(cells):
            return False
    return not matches(sample.tail(1)[1], r"\d*\.\d+").any()


def _has_header(table: Table) -> bool:
    """A header has usual names, words above numbers, or the only label that never recurs."""
    first = table.rows.row(0)[: table.width]
    if not first[0]:
        return True
    outer = (composed(table.rows[1:].column(index)) for index in (0, table.width - 1))
    below = [Counter(cells.to_pylist()) for cells in outer]
    if first[0] in below[0] or first[-1] in below[1]:
        return False
    if _label_columns(replace(table, header=tuple(first))):
        return True
    if (contrast := words_above_numbers(table)) is not None:
        return contrast
    alone = len(table) > 4 and any(min(counts.values()) > 1 for counts in below)
    if alone:
        table.source.note(f"took '{shown(first)}' for column names.")
    return alone


def _id_column(table: Table) -> int:
    if named := [index for pattern in ID_NAMES for index in table.headed(pattern)]:
        return named[0]
    columns = [index for index in table.data_columns if index not in _label_columns(table)]
    if len(table.data_columns) < 2 or not columns:
        return 0
    if table.header and len(columns) == 2:  # nodes outnumber communities
        first, second = (len(table.column(index).unique()) for index in columns)
        return columns[second == len(table) >= 2 * first]
    return columns[0]


def _label_columns(table: Table) -> list[int]:
    return [index for pattern in _LABEL_NAMES for index in table.headed(pattern)]


def _from_table(table: Table, id_column: int, column: str | None) -> Membership:
    others = [index for index in table.data_columns if index != id_column]
    if column is not None:
        index = table.find(column, _FLAG)
    elif not others:
        raise table.source.error("expected a node and its community on each row. Add a column.")
    else:
        index = _guess_label_column(table, others)
        if len(others) > 1 and table.name(index) != "community":
            table.source.note(f"communities from {table.name(index)} (see {_FLAG}).")
    ids, labels, confidence = table.ids(id_column), table.column(index), None
    for place in table.headed("confidence"):
        confidence = read_numbers(table, place)
    return _membership(ids, labels, confidence)


def _guess_label_column(table: Table, others: list[int]) -> int:
    def groups_nodes(index: int) -> bool:
        return 1 < len(table.column(index).unique()) < len(table)

    named = [index for index in _label_columns(table) if index in others]
    if len(others) == 1 or (named and key(table.name(named[0])) != "label"):
        return (named or others)[0]
    if not table.header:  # `node label confidence`, or `node features... label`
        return others[0] if len(others) == 2 else others[-1]
    grouping = [index for index in named if groups_nodes(index)] or [*filter(groups_nodes, others)]
    if len(grouping) == 1:
        return grouping[0]
    raise table.source.error(
        f"which column holds the communities? Give {_FLAG} one of: "
        f"{shown([table.name(index) for index in others], 40)}."
    )


def _from_written_cover(nodes: Table) -> Membership:
    """A graph file lists each node's communities and confidences, with spaces between."""
    labels, confidences = (
        pc.ascii_split_whitespace(nodes.column(nodes.headed(name)[0]))
        for name in ("communities", "confidences")
    )
    with nodes.source.parsing("assignments"):
        confidence = confidences.values.cast(pa.float64()).to_numpy().reshape(len(labels.values))
    return _membership(nodes.ids(0).take(pc.list_parent_indices(labels)), labels.values, confidence)


def _from_matrix(source: Source) -> Membership:
    """A label for each node, or a nodes x communities matrix."""
    matrix = matrices.read_matrix(source, "labels")
    ids = numbered(matrix.shape[0])
    if matrix.shape[1] == 1 and not sparse.issparse(matrix):
        return _membership(ids, pa.array(matrix[:, 0].astype(float)).cast(pa.string()))
    values = matrices.stored(matrix)
    complaint = "is not a membership: 0 or 1. Save one label for each node instead."
    matrices.refuse_values(source, matrix, (values != 0) & (values != 1), complaint)
    return Membership(ids, sparse.csr_array(sparse.csr_array(matrix != 0), dtype=np.float64))


def _membership(
    ids: pa.Array, labels: pa.Array, confidence: np.ndarray | None = None
) -> Membership:
    """From a row for each membership. A label of -1, or none, leaves its node in no community."""
    ids, nodes = canonical(ids)
    labels = pc.replace_substring_regex(labels, r"^(-?[0-9]+)[.,]0+$", r"\1")
    unplaced = "-1|" + ("|na|nan|n/a|null" if is_number(labels[:SAMPLE]).mean() > 0.5 else "")
    placed = ~matches(labels, unplaced)
    names, communities = canonical(labels.filter(placed))
    if confidence is None:
        confidence = np.ones(len(nodes))
    values = np.where((confidence > 0) & (confidence <= 1), confidence, 1)[placed]
    pairs = nodes[placed].astype(np.int64) * len(names) + communities
    order = np.lexsort((-values, pairs))
    kept = order[np.diff(pairs[order], prepend=-1) > 0]
    entries = values[kept], (nodes[placed][kept], communities[kept])
    return Membership(ids, sparse.csr_array(entries, shape=(len(ids), len(names))))
