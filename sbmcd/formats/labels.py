"""Reads communities: a truth, or assignments that were written earlier."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.config.reading import Layout, ReadOptions, TruthOptions
from sbmcd.core.graph import Graph
from sbmcd.core.ids import canonical, lookalikes, numbered, positions
from sbmcd.core.membership import Membership, one_hot
from sbmcd.core.observer import SILENT, Observer
from sbmcd.formats import annotated, label_layout, matrices
from sbmcd.formats.graphs.reader import WITH_ATTRIBUTES, read_graph_file
from sbmcd.formats.own import ASSIGNMENT_COLUMNS, GROUP_ATTRIBUTE, GROUP_COLUMN
from sbmcd.formats.sides import by_column
from sbmcd.formats.source import Source, open_source
from sbmcd.formats.tables.delimited import read_rows
from sbmcd.formats.tables.numbers import is_number, read_numbers
from sbmcd.formats.tables.reader import find_table, read_table
from sbmcd.formats.tables.rows import TextRows, matches
from sbmcd.formats.tables.table import Table

_NO_VALUE = "na|nan|n/a|null"


@dataclass(frozen=True)
class Listing:
    """A row for each membership. A label of -1, or none, leaves its node in no community."""

    ids: pa.Array
    labels: pa.Array
    lines: np.ndarray | None = None
    confidence: np.ndarray | None = None
    sides: tuple[str, ...] = ()
    """As a `Membership`'s."""

    def by_name(self) -> tuple[Membership, pa.Array]:
        """The communities in the order of their names, and those names."""
        ids, nodes = canonical(self.ids)
        labels = pc.replace_substring_regex(self.labels, r"^(-?[0-9]+)[.,]0+$", r"\1")
        spelt = labels.unique()
        numeric = is_number(spelt.filter(~matches(spelt, f"|-1|{_NO_VALUE}")))
        among_numbers = 2 * numeric.sum() >= len(numeric)
        placed = ~matches(labels, f"|-1|{_NO_VALUE}" if among_numbers else "|-1")
        names, communities = canonical(labels.filter(placed))
        given = np.ones(len(nodes)) if self.confidence is None else self.confidence
        values = np.where((given > 0) & (given <= 1), given, 1)[placed]
        pairs = nodes[placed].astype(np.int64) * len(names) + communities
        order = np.lexsort((-values, pairs))
        kept = order[np.diff(pairs[order], prepend=-1) > 0]
        entries = values[kept], (nodes[placed][kept], communities[kept])
        matrix = sparse.csr_array(entries, shape=(len(ids), len(names)))
        return Membership(ids, matrix, sides=self.sides), names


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
    membership, names = read_listing(source, column, per_line).by_name()
    if twins := lookalikes(names):
        source.note(f"'{twins[0]}' and '{twins[1]}' look alike but are two communities.")
    if (blank := matches(names, _NO_VALUE)).any():
        source.note(f"'{names[blank.argmax()]}' is a community. Empty its cells if it means none.")
    return membership


def read_truth(
    path: str, truth: TruthOptions, reading: ReadOptions, observer: Observer = SILENT
) -> Membership:
    return read_labels(path, truth.truth_column, observer, truth.per_line, truth.layout(reading))


def read_known(source: Source, graph: Graph) -> Listing:
    """A few rows cannot show whether the first is a header, but the graph's ids can."""
    listing = read_listing(source, groups=True)
    if positions(pa.array(listing.sides[:1], pa.string()), graph.names).max(initial=-1) < 0:
        return listing
    return read_listing(replace(source, layout=replace(source.layout, header=False)))


def under_own_numbers(listing: Listing, source: Source, flag: str) -> Membership:
    """Earlier assignments under their own community numbers, gaps and all."""
    if (bad := ~matches(listing.labels, r"|(-1|[0-9]{1,6})(\.0)?")).any():
        raise source.error(
            f"'{listing.labels[bad.argmax()].as_py()[:60]}' is not a community's number, from -1 "
            f"to 999999. Give {flag} the assignments that an earlier fit wrote.",
            None if listing.lines is None else listing.lines[bad.argmax()],
        )
    found, names = listing.by_name()
    numbers = names.cast(pa.int64()).to_numpy()
    return Membership(found.ids, found.matrix @ one_hot(numbers), sides=found.sides)


def read_listing(
    source: Source, column: str | None = None, per_line: bool | None = False, groups: bool = False
) -> Listing:
    """`groups` takes the names of an earlier fit's known groups, if any, in place of numbers."""
    if source.format == "h5ad":
        cells = annotated.cells_of(annotated.loaded(source))
        return _from_table(read_table(cells, label_layout.expected_table(column)), 0, column)
    if source.format in matrices.FORMATS:
        return _from_matrix(source)
    if source.format in WITH_ATTRIBUTES:
        nodes = read_graph_file(source, ReadOptions()).nodes
        if groups and GROUP_ATTRIBUTE in nodes.names:
            column = GROUP_ATTRIBUTE
        if column is None and nodes.headed("communities") and nodes.headed("confidences"):
            return _from_written_cover(nodes)
        return _from_table(nodes, 0, column)

    expected = label_layout.expected_table(column)
    if source.format in ("text", "adjlist"):
        rows = _label_rows(source)
        guess = per_line is None and column is None and not source.layout.header
        if guess and label_layout.lists_nodes_communities(rows):
            source.note("read as a node and its communities on each line.")
            owners, labels = rows.tail(1)
            return Listing(rows.column(0).take(owners), labels)
        if per_line or (guess and label_layout.lists_members(source, rows)):
            source.note("read as one community on each line.")
            titled = matches(rows.column(0), r"(circle|community|cluster)_?\d+|.+:").all()
            owners, ids = rows.tail(int(titled))
            return Listing(ids, numbered(len(rows)).take(owners))
        table = find_table(source, rows, expected)
    else:
        table = read_table(source, expected)
    if groups and {*ASSIGNMENT_COLUMNS, GROUP_COLUMN} <= {*table.names}:
        column = GROUP_COLUMN
    return _from_table(table, label_layout.id_column(table), column)


def _label_rows(source: Source) -> TextRows:
    """Numbers may be parted by tabs and spaces in one line, as the LFR benchmark writes them."""
    spaced = b" " in source.data and re.fullmatch(rb"[0-9\s]*", source.data)
    if spaced and source.layout.separator is None:
        source = replace(source, layout=replace(source.layout, separator="space"))
    return read_rows(source)


def _from_table(table: Table, ids: int, column: str | None) -> Listing:
    labels = table.column(index := label_layout.label_column(table, ids, column))
    confidence = next((read_numbers(table, index) for index in table.headed("confidence")), None)
    nodes, sides = table.ids(ids), tuple(table.names[ids : ids + 1])
    for each in set(table.headed("side")) - {ids, index}:
        if len(table.column(each).unique()) <= 2:
            nodes, sides = by_column(nodes, table.column(each))
    return Listing(nodes, labels, table.rows.lines, confidence, sides)


def _from_written_cover(nodes: Table) -> Listing:
    """A graph file lists each node's communities and confidences, with spaces between."""
    labels, confidences = (
        pc.ascii_split_whitespace(nodes.column(nodes.headed(name)[0]))
        for name in ("communities", "confidences")
    )
    with nodes.source.parsing("assignments"):
        confidence = confidences.values.cast(pa.float64()).to_numpy().reshape(len(labels.values))
    owners = pc.list_parent_indices(labels).to_numpy()
    return Listing(nodes.ids(0).take(owners), labels.values, nodes.rows.lines[owners], confidence)


def _from_matrix(source: Source) -> Listing:
    """A label for each node, or a nodes x communities matrix."""
    matrix = matrices.read_matrix(source, "labels")
    ids = numbered(matrix.shape[0])
    if matrix.shape[1] == 1 and not sparse.issparse(matrix):
        return Listing(ids, pa.array(matrix[:, 0].astype(float)).cast(pa.string()))
    values = matrices.stored(matrix)
    complaint = "is not a membership: 0 or 1. Save one label for each node instead."
    matrices.refuse_values(source, matrix, (values != 0) & (values != 1), complaint)
    nodes, communities = matrix.nonzero()
    labels = pa.array(np.append(np.full(len(ids), -1), communities)).cast(pa.string())
    return Listing(pa.concat_arrays([ids, ids.take(nodes)]), labels)
