"""Files with a line for each node that lists its neighbours: METIS, adjlist and SIF."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.ids import numbered
from sbmcd.formats.source import Source
from sbmcd.formats.tables.delimited import read_rows
from sbmcd.formats.tables.rows import TextRows, matches, spans
from sbmcd.formats.tables.splitting import split

_NUMBER = r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"


def read_adjacency_lists(source: Source, options: ReadOptions) -> EdgeList:
    edges = _from_lists(source, read_rows(source), 1, options)
    source.note("read as a node and its neighbours on each line.")
    return edges


def read_sif(source: Source, options: ReadOptions) -> EdgeList:
    """A node, a kind of tie, and its targets. Spaces part them only in a file without a tab."""
    separator = source.layout.separator or ("tab" if b"\t" in source.data else "space")
    rows = read_rows(replace(source, layout=replace(source.layout, separator=separator)))
    targets = np.bincount(rows.tail(2)[0], minlength=len(rows))
    if (bad := rows.holds(0, "") | (~rows.holds(1, "") & (targets == 0))).any():
        complaint = "expected a node, a kind of tie and its targets. Correct the line."
        raise source.error(complaint, rows.lines[bad.argmax()])
    edges = _from_lists(source, rows, 2, options)
    source.note("read as SIF; every kind of tie counts alike.")
    return edges


def _from_lists(source: Source, rows: TextRows, first: int, options: ReadOptions) -> EdgeList:
    """Each row starts with a node, and has its neighbours from column `first` on."""
    if not len(rows):
        raise source.empty()
    owners, neighbours = rows.tail(first)
    ids = pa.concat_arrays([rows.column(0), neighbours]).cast(pa.string())
    return EdgeList(ids, owners, np.arange(len(rows), len(ids)), None, bool(options.directed))


def read_metis(source: Source, options: ReadOptions) -> EdgeList:
    """After the header, line i lists the neighbours of node i, from 1. An empty line is a node."""
    rows = split(source, source.utf8(), " ").by_row()
    rows = rows[~matches(rows.column(0), "%.*")]
    filled = np.flatnonzero(~matches(rows.column(0), ""))
    header = " ".join(rows.row(filled[0])) if len(filled) else ""
    found = re.fullmatch(r"(\d{1,18}) (\d{1,18})(?: ([01]{1,3}))?(?: (\d{1,3}))?", header)
    if not found:
        raise source.error("METIS starts with `nodes edges`. For an edge list, give --format text.")
    count, declared, flags = int(found[1]), int(found[2]), (found[3] or "").zfill(3)
    if not filled[-1] - filled[0] <= count <= len(rows) - filled[0]:  # the last may be left out
        raise source.error(
            f"it declares {count:,} nodes but has lines for {filled[-1] - filled[0]:,}. "
            "Correct the count; for an edge list, give --format text."
        )
    rows = rows[filled[0] + 1 : filled[0] + 1 + count]

    skipped = int(flags[0]) + int(flags[1]) * int(found[4] or 1)  # a node's size and weights
    step = 1 + int(flags[2])
    lengths = np.where(matches(rows.column(0), ""), 0, np.maximum(rows.counts - skipped, 0))
    cells = rows.cells.take(spans(rows.starts + skipped, lengths))
    owners = np.repeat(np.arange(len(rows)), lengths)

    def refuse(bad: np.ndarray, complaint: str) -> None:
        if bad.any():
            raise source.error(f"{complaint} Correct the line.", rows.lines[bad.argmax()])

    def on_lines(bad: np.ndarray, lines: np.ndarray) -> np.ndarray:
        return np.bincount(lines[bad], minlength=count) > 0

    refuse(lengths % step > 0, "a neighbour has no weight.")
    refuse(on_lines(~matches(cells, _NUMBER), owners), "expected only numbers from 0 up.")
    values = cells.cast(pa.float64()).to_numpy()
    refuse(on_lines(np.isinf(values), owners), "a number is too large.")
    owners, neighbours = owners[::step], values[::step]
    outside = (neighbours < 1) | (neighbours > count) | (neighbours % 1 > 0)
    refuse(on_lines(outside, owners), f"a neighbour is not a node from 1 to {count}.")
    if len(owners) not in (declared, 2 * declared):
        raise source.error(
            f"it declares {declared:,} edges but lists {len(owners):,} neighbours. "
            "Correct the count."
        )
    weights = values[1::2] if step == 2 and not options.unweighted else np.ones(len(owners))
    matrix = sparse.csr_array((weights, (owners, neighbours.astype(int) - 1)), (count, count))
    source.note("read as METIS; nodes are numbered from 1.")
    return EdgeList.from_matrix(matrix, numbered(count, first=1), options.directed)
