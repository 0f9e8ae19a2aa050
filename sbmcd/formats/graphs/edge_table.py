"""Reads a table as edges: which columns hold the ends, the weights and the direction."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.formats.graphs.adjacency import read_adjacency, refuse_other_matrices
from sbmcd.formats.graphs.edge_header import has_header
from sbmcd.formats.source import Source
from sbmcd.formats.tables.numbers import is_missing, is_number, read_numbers
from sbmcd.formats.tables.reader import SAMPLE, Expected, read_table
from sbmcd.formats.tables.rows import Rows, matches
from sbmcd.formats.tables.table import Table, key, shown

_ROLE = r"(node|vertex|user|ip|host|addr|address)?(id|name)?"
_ENDS = [
    (first + _ROLE, second + _ROLE)
    for first, second in (
        ("source", "target"),
        ("(source|src|origin)", "(destination|dest|dst|tgt|trg)"),
        ("from", "to"),
        ("sender", "(receiver|recipient)"),
        ("start(?=.)", "end(?=.)"),
        ("idorigh", "idresph"),
    )
]
_WEIGHT = "(edge)?weights?"


def read_edge_table(source: Source, options: ReadOptions) -> EdgeList:
    """An edge list, or an adjacency matrix saved as a table."""
    asked = {key(name) for name in (options.source, options.target, options.weight) if name}
    asked = {name for name in asked if not name.isdigit()}

    def familiar(cells: list[str]) -> bool:
        keys = [key(cell) for cell in cells]
        return bool(asked and asked <= set(keys)) or named_ends(keys) is not None

    table = read_table(source, Expected(familiar, has_header, ("edges", "links", "ties")))
    if options.source is None and options.target is None and not familiar(table.names):
        if matrix := read_adjacency(table, options):
            return matrix
        refuse_other_matrices(table)

    first, second = find_ends(table, options)
    if matches(table.rows[:SAMPLE].column(first), r"[(\[][^)\]]*").all():
        table.refuse(np.ones(1, bool), first, "opens a bracket. Remove the brackets, or quote ids.")
    weights, origin = read_weights(table, options, (first, second))
    source.note(f"edges from {table.name(first)} to {table.name(second)}, {origin}.")
    sources, targets = (table.rows.exact(table.filled(index)) for index in (first, second))
    edges = EdgeList.from_ends(sources, targets, weights)
    return with_direction(edges, _arrows(table), options)


def read_weights(
    table: Table,
    options: ReadOptions,
    ends: tuple[int, int],
    usual: str = _WEIGHT,
    default: float | None = None,
) -> tuple[np.ndarray | None, str]:
    """Each row's weight, if there are any, and where they come from in words.

    `usual` matches the name of the weights' column; `default` is the weight of an empty cell.
    """
    others = [index for index in table.data_columns if index not in ends]
    third = _first_filled(table, 2) if not table.header and others[:1] == [2] else None
    if options.unweighted:
        return None, "unweighted"
    if third and matches(third, r"\{.*\}").all():
        table = _dictionary_entries(table, options.weight)
        index = 0 if table.width else None
    elif options.weight is not None:
        index = table.find(options.weight, "--weight")
    elif third is not None:
        index = 2 if is_number(third).sum() > (~is_missing(third)).sum() / 2 else None
    else:
        index = next((index for index in table.headed(usual) if index in others), None)
    if index is None:
        unused = shown([table.name(index) for index in others if index < table.width])
        return None, f"unweighted (--weight could name {unused})" if unused else "unweighted"

    weights = read_numbers(table, index)
    if default is not None:
        weights = np.where(matches(table.column(index), ""), default, weights)
    remedy = "Correct it, or give --unweighted."
    table.refuse(~np.isfinite(weights), index, f"is not a finite number. {remedy}")
    table.refuse(weights < 0, index, f"is a negative weight. {remedy}")
    return weights, f"weighted by {table.name(index)}"


def _first_filled(table: Table, index: int) -> pa.Array:
    """A sample of a column's cells that are not empty."""
    top = table.rows[:SAMPLE]
    cells = (table.rows if top.holds(index, "").any() else top).column(index)
    return cells.filter(pc.not_equal(cells, ""))[:SAMPLE]


def with_direction(edges: EdgeList, arrows: np.ndarray | None, options: ReadOptions) -> EdgeList:
    """Apply `--directed`, else what the file says of each edge.

    In a directed graph, an edge that the file calls undirected goes both ways, unless the file
    calls them all so: then `--directed` can only mean that the file is wrong.
    """
    stated = arrows is not None and bool(arrows.any())
    directed = stated if options.directed is None else options.directed
    if arrows is None or not (stated and directed) or arrows.all():
        return replace(edges, directed=directed)
    weights = edges.weights
    return EdgeList(
        edges.ids,
        np.concatenate([edges.sources, edges.targets[~arrows]]),
        np.concatenate([edges.targets, edges.sources[~arrows]]),
        None if weights is None else np.concatenate([weights, weights[~arrows]]),
        directed=True,
    )


def _arrows(table: Table) -> np.ndarray | None:
    """Which edges are directed, by KONECT's first line or Gephi's Type column."""
    first_comment = "".join(table.rows.preamble[:1])
    if re.match(r"%\s*bip\s+\w+$", first_comment):
        raise table.source.error(
            "the two sides of this bipartite graph share their numbers. "
            "Give each side's ids a prefix of its own, and delete this line.",
            1,
        )
    if re.match(r"%\s*asym\b", first_comment):
        return np.ones(len(table), dtype=bool)
    for index in table.headed("type"):
        if matches(table.column(index).unique(), "(un)?directed|mutual|").all():
            return matches(table.column(index), "directed")
    return None


def named_ends(keys: list[str]) -> tuple[int, int] | None:
    for patterns in _ENDS:
        found = [[i for i, name in enumerate(keys) if re.fullmatch(end, name)] for end in patterns]
        if all(found):
            return found[0][0], found[1][0]
    return None


def find_ends(table: Table, options: ReadOptions) -> tuple[int, int]:
    """The columns asked for, else those with familiar names, else the first two."""
    given = [
        None if name is None else table.find(name, flag)
        for name, flag in ((options.source, "--source"), (options.target, "--target"))
    ]
    named = named_ends([key(name) for name in table.header or ()])
    not_ends = table.headed(_WEIGHT) + (table.headed("(edge)?id") if table.width > 2 else [])
    if options.weight and table.header:
        not_ends.append(table.find(options.weight, "--weight"))
    columns = table.data_columns if len(table.data_columns) > 1 else range(table.width)
    spare = [index for index in columns if index not in not_ends]
    if len(spare) < 2:
        spare = list(columns)
    if given == [None, None] and len(spare) > 2:
        _check_guess(table, list(named or spare[:3]))
    for side in (0, 1):
        if given[side] is None:
            choices = [named[side], *named] if named else spare
            given[side] = next((index for index in choices if index not in given), None)
    first, second = given
    if first is None or second is None:
        raise table.error(
            0,
            "an edge needs two columns, but there is one. "
            "If the fields have an unusual separator, give --separator.",
        )
    if first == second:
        raise table.source.error("--source and --target name the same column. Give two columns.")
    return first, second


def _check_guess(table: Table, columns: list[int]) -> None:
    """Refuse to take a log's times or a triple's verbs for nodes, because they come early."""
    sample = table.rows[:5000]
    cells = [sample.column(index).unique() for index in columns]
    remedy = f"Give --source and --target from: {shown(table.names, 40)}."
    for index, values in zip(columns[:2], cells, strict=False):
        timed = index in table.headed("ts|time|timestamp|date|datetime")
        if timed or matches(values, r"\d{4}-\d\d-\d\d([ t]\d\d:.*)?").all():
            raise table.source.error(f"{table.name(index)} holds times, not nodes. {remedy}")
    if len(cells) < 3:
        return
    first, second, third = (set(values.to_pylist()) for values in cells)
    could_be_weights = len(third) <= 10 and is_number(cells[2]).all()
    shared = max(len(third & first), len(third & second))
    if first.isdisjoint(second) and shared > len(third) / 3 and not could_be_weights:
        raise table.source.error(
            f"{table.name(columns[2])} shares ids with an earlier column, "
            f"but the first two share none. {remedy}"
        )


def _dictionary_entries(table: Table, wanted: str | None) -> Table:
    """One entry of the dictionaries that NetworkX writes, as a table: 1 where a row lacks it."""
    name = wanted or "weight"
    pattern = rf"[{{ ]'{re.escape(name)}': (?:np\.\w+\()?'?(?P<value>[^,')}}]*)"
    values = pc.struct_field(pc.extract_regex(table.column(2), pattern), 0)
    if values.null_count == len(values):
        if wanted:
            raise table.source.error(f"no edge has an attribute '{wanted}'. Check --weight.")
        return replace(table, width=0)
    count = len(values)
    shape = np.arange(count), np.ones(count, int), table.rows.lines, table.rows.separator
    rows = Rows(values.fill_null("1"), *shape)
    return Table(table.source, rows, 1, (name,))
