"""Refuses to take two columns for the ends just because they come first."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.tables.numbers import DATE, is_number
from sbmcd.formats.tables.reader import SAMPLE
from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table, shown

_ROWS, _COLUMNS = 20_000, 8
"""How much of the table is compared."""
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_STAMP = r"(1\d|[89])\d{8}(\d{3}){0,3}|(19|20)\d\d[01]\d[0-3]\d(\d{6})?|\d+[.,]\d+"
"""Unix time, digits of a date, or seconds with a fraction. An id may look like these too."""


def check_ends(table: Table, columns: list[int]) -> None:
    """`columns` are the two that would be taken, and then any that might be meant instead."""
    ends = columns[:2]
    fault = _times(table, ends, guessed=len(columns) > 2)
    if not fault and len(columns) > 2:
        # Runs of rows from all over the file, since a sorted one has few nodes at its top.
        runs = np.arange(len(table)) if len(table) <= _ROWS else _runs(len(table))
        rows = table.rows[runs]
        later = [index for index in columns[2:_COLUMNS] if not _holds_fractions(table, index)]
        cells = {index: rows.column(index) for index in ends + later}
        cells = {i: column for i, column in cells.items() if i in ends or not _are_counts(column)}
        if len(cells) > 2:
            fault = _better_pair(table, cells) or _synonyms(table, cells)
    if fault:
        raise table.source.error(
            f"{fault}. Give --source and --target from: {shown(table.names, 40)}."
        )


def _runs(count: int) -> np.ndarray:
    firsts = np.linspace(0, count - _ROWS // 10, 10).astype(int)
    return np.unique(np.add.outer(firsts, np.arange(_ROWS // 10)))


def _times(table: Table, ends: list[int], guessed: bool) -> str | None:
    cells = [table.rows[:SAMPLE].column(index) for index in ends]
    for index, own, other in zip(ends, cells, cells[::-1], strict=True):
        named = index in table.headed("ts|time|timestamp|date|datetime")
        stamped = guessed and matches(own, _STAMP).all() and matches(other, _STAMP).mean() < 0.1
        if named or matches(own, f"{DATE}|{_CLOCK}").all():
            return f"{table.name(index)} holds times, not nodes"
        if stamped:
            return f"{table.name(index)} looks like times or measurements, not nodes"
    return None


def _holds_fractions(table: Table, index: int) -> bool:
    return bool(matches(table.rows[:SAMPLE].column(index), r"[-+]?\d*[.,]\d+(e.*)?").any())


def _are_counts(cells: pa.Array) -> bool:
    """Weights and ratings are few or mostly small, and so coincide with the ids of some nodes."""
    distinct = cells.unique()
    if not is_number(distinct[:SAMPLE]).all():
        return False
    return len(distinct) <= 10 or matches(cells, "-?[0-5]").mean() >= 0.5


def _better_pair(table: Table, cells: dict[int, pa.Array]) -> str | None:
    """The ends of edges share ids. Two columns that share far more than these are likelier."""
    ids = {
        index: column.filter(pc.not_equal(column, "")).unique() for index, column in cells.items()
    }
    first, second, *_ = ids

    def shared(pair: tuple[int, int]) -> float:
        both = pc.sum(pc.is_in(ids[pair[0]], ids[pair[1]]), min_count=0).as_py()
        return both / max(len(ids[pair[0]]) + len(ids[pair[1]]) - both, 1)

    fewest = min(len(ids[first]), len(ids[second])) / 2  # Roles and kinds are shared too, but few.
    pairs = combinations([index for index in ids if len(ids[index]) >= fewest], 2)
    best = max(pairs, key=shared)
    if shared(best) <= max(2 * shared((first, second)), 0.1):
        return None
    return (
        f"{table.name(best[0])} and {table.name(best[1])} share far more ids than "
        f"{table.name(first)} and {table.name(second)}, so they may be the ends"
    )


def _synonyms(table: Table, cells: dict[int, pa.Array]) -> str | None:
    """A code and its name recur together, and hardly ever with anything else."""
    first, second, *_ = cells
    codes = [cells[index].dictionary_encode().indices.to_numpy() for index in (first, second)]
    pairs = len(np.unique(codes[0].astype(np.int64) << 32 | codes[1]))
    fewer = 1 + min(column.max() for column in codes)
    apart = not pc.any(pc.is_in(cells[first], cells[second])).as_py()
    if not (apart and pairs <= 1.2 * fewer and len(codes[0]) >= max(1.5 * pairs, 6)):
        return None
    names = f"{table.name(first)} and {table.name(second)}"
    return f"{names} always go together, as a code and its name do"
