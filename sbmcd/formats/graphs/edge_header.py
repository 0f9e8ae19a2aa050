"""Tells an edge list's header from its first edge, when the names are not the usual ones."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.tables.numbers import is_number
from sbmcd.formats.tables.reader import SAMPLE, counts_up, words_above_numbers
from sbmcd.formats.tables.table import Table, shown


def has_header(table: Table) -> bool:
    """Whether a first row without familiar names is a header, or the first edge."""
    first, body = table.rows.row(0)[: table.width], table.rows[1:]
    if len(first) < 2 or not len(body):
        return False
    if _heads_matrix(table, first):
        return True
    if not first[0]:  # above row numbers, unless this is an edge that lacks an end
        return table.width > 2 and (counts_up(first[1:]) or not is_number(pa.array(first)).any())
    if is_number(pa.array(first[:2])).all():
        words = ~is_number(body[:SAMPLE].column(0)) & ~is_number(body[:SAMPLE].column(1))
        return first[0] == "0" and counts_up(first) and bool(words.all())
    contrast = words_above_numbers(table)
    verdict = _looks_like_header(table) if contrast is None else contrast
    if verdict is False:
        return False

    ends = pa.concat_arrays([body.column(0), body.column(1)])
    if pc.any(pc.is_in(ends, pa.array(first[:2], ends.type))).as_py():
        return False
    if verdict is None:  # two words that occur nowhere else: a header, unless such pairs are usual
        codes = ends.dictionary_encode().indices.to_numpy()
        once = (np.bincount(codes) == 1)[codes].reshape(2, -1)
        if once.all(axis=0).any() or len(table) < 6:
            raise table.error(
                0, f"'{shown(first)}' may be column names or an edge. Give --header or --no-header."
            )
    if not contrast:
        table.source.note(f"took '{shown(first)}' for column names (see --no-header).")
    return True


def _heads_matrix(table: Table, first: list[str]) -> bool:
    """Whether the first row names the rows below it, as in an adjacency matrix."""
    if len(table) == table.width + 1 > 4 and counts_up(first):
        return True
    if len(table) != table.width or table.width < 3 or is_number(pa.array(first[:1]))[0]:
        return False
    return sorted(first[1:]) == sorted(table.rows[1:].column(0).to_pylist())


def _looks_like_header(table: Table) -> bool | None:
    """Compare the spelling of the first two cells with the ids below. None if all are words."""

    def look(cell: str) -> tuple[bool, ...]:
        return bool(re.search(r"\d", cell)), len(cell) == 1, "@" in cell, "." in cell

    first, sample = table.rows.row(0)[:2], table.rows[1:SAMPLE]
    ids = sample.column(0).to_pylist() + sample.column(1).to_pylist()
    if "".join(first).lower() in ("uv", "ij"):
        return True
    stem = first[0][:-1]
    if len(stem) > 1 and stem == first[1][:-1] and not any(id.startswith(stem) for id in ids):
        return True  # gene1, gene2
    if {look(cell) for cell in first}.isdisjoint(map(look, ids)):
        return True
    return False if any(any(look(cell)) for cell in first) else None
