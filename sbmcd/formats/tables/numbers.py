"""Numbers and dates as people and spreadsheets spell them."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.tables.rows import matches
from sbmcd.formats.tables.table import Table

MISSING = r"|na|n/a|n\.a\.|<na>|nan|nat|null|none|nil|\\n|[-–—.?]|#(n/a|[a-z/0]+[!?])"  # noqa: RUF001
DATE = (
    r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[-/. ][a-z]{3,9}[-/. ](19|20)\d\d)([ t]\d\d?:.*)?"
)

_REWRITES = (
    (r"^[$€£¥] ?| ?[$€£¥%]$", ""),
    (r"^[\x{2212}\x{2013}]", "-"),
    (r"^\(([\d., ]+)\)$", r"-\1"),
    (r"^([\d., ]+)-$", r"-\1"),
    (r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2"),
    (r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2"),  # again, since neighbouring groups overlap
)
_SPELLING = r"[-+]?(((\d+|[1-9]\d{0,2}(G\d{2,3})*G\d{3})(P\d*)?|P\d+)(e[-+]?\d+)?|inf|infinity)"
_POINT = _SPELLING.replace("G", ",").replace("P", r"\.")
_COMMA = _SPELLING.replace("G", r"\.").replace("P", ",")


def is_missing(cells: pa.Array) -> np.ndarray:
    return matches(cells, MISSING)


def is_number(cells: pa.Array) -> np.ndarray:
    return matches(_tidy(cells), f"{_POINT}|{_COMMA}")


def stored_numbers(table: Table, index: int) -> np.ndarray | None:
    """A column's values, if the reader has them already and so no cell need be spelt."""
    cells = table.rows.stored(index)
    if cells is None or not pa.types.is_primitive(cells.type):
        return None
    if pa.types.is_floating(cells.type) and not _has_plain_points(table):
        return None
    return cells.to_numpy().astype(np.float64, copy=False)


def read_numbers(table: Table, index: int) -> np.ndarray:
    """A column's values, with NaN for each cell that is not a number."""
    if (values := stored_numbers(table, index)) is not None:
        return values
    cells = table.column(index)
    decimal = table.source.layout.decimal
    if _has_plain_points(table):
        with contextlib.suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy()
    encoded = cells.dictionary_encode()
    text, codes = _tidy(encoded.dictionary), encoded.indices.to_numpy()
    decimal = decimal or _decimal_mark(text)
    if decimal is None and (unclear := matches(text, r"[-+]?\d+[.,]\d{3}")).any():
        decimal = _decimal_mark(_tidy(table.rows[:1000].tail(0)[1]))
        if decimal is None and (table.rows.separator == ";" or matches(text, ".*,.*").any()):
            complaint = (
                "may have a decimal mark or a thousands mark. Give --decimal point or comma."
            )
            table.refuse(unclear[codes], index, complaint)
    spelling, group, point = (_COMMA, ".", ",") if decimal == "comma" else (_POINT, ",", ".")
    plain = pc.replace_substring(pc.replace_substring(text, group, ""), point, ".")
    values = pc.if_else(pa.array(matches(text, spelling)), plain, None).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False)[codes]


def _has_plain_points(table: Table) -> bool:
    separator = table.rows.separator
    return separator is None or (table.source.layout.decimal != "comma" and separator != ";")


def _tidy(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_normalize(cells, "NFKC")
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _decimal_mark(text: pa.Array) -> str | None:
    """The mark under which more of the cells are numbers."""
    point, comma = matches(text, _POINT).sum(), matches(text, _COMMA).sum()
    return None if point == comma else "point" if point > comma else "comma"
