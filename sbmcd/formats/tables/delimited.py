"""Reads delimited text as rows: which separator it has, and which lines are comments."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.own import own_separator
from sbmcd.formats.source import Source
from sbmcd.formats.tables.rows import TextRows, mask, matches
from sbmcd.formats.tables.splitting import HELD, MARKS, hold_quoted, split
from sbmcd.formats.tables.spreadsheet import unguard

_SEPARATORS = "\t;,|"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_RULE = re.compile(rb"(?<=[\r\n])(?=[-+|: ]*---)[-+|: ]+(?=[\r\n])")
"""The line under the header of a Markdown or psql table."""
_GUESS_BYTES = 500_000


def read_rows(source: Source) -> TextRows:
    """The rows of a text file, without blank ones and comments."""
    data, separator = source.utf8(), source.layout.separator
    if own := own_separator(data):
        rows = split(source, data, own).without_blanks()
        if rows.separator == ",":
            rows = rows.by_row()
            return replace(rows, cells=unguard(rows.cells))
        return rows
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', data[:10_000].decode(errors="ignore")):
        data, separator = data[len(hint[0].encode()) :], separator or hint[1]
    if skip := source.layout.skip_rows:
        data = re.sub(rb"[^\r\n]*(\r\n?|\n)", b"\n", data, count=skip)
    if rule := _RULE.search(data, 0, 10_000):
        data = data[: rule.start()] + data[rule.end() :]
    data = _with_dictionaries_quoted(data)
    separator = _NAMED.get(separator or "", separator) or _guess_separator(data)
    return _without_comments(source, split(source, data, separator).without_blanks())


def _with_dictionaries_quoted(data: bytes) -> bytes:
    """NetworkX ends each line with one, which may contain separators."""
    if b"{" not in data[:100_000] or not re.search(
        rb"[ \t,;]\{('.*)?\}[ \t]*[\r\n]", data[:100_000]
    ):
        return data
    return re.sub(
        rb"(?<=[ \t,;])\{('[^\r\n]{0,2000})?\}(?=[ \t]*(?![^\r\n]))",
        lambda found: b'"' + found[0].replace(b'"', b'""') + b'"',
        data,
    )


def _guess_separator(data: bytes) -> str:
    """The separator that most of the first lines have, and have equally often."""
    head = data[:_GUESS_BYTES].decode(errors="ignore").lstrip()
    if '"' in head:
        head = re.sub(r'(?<![^\t;,|\r\n ])"(?:[^"]++|"")*+"', HELD, hold_quoted(head, " ")[0])
    lines = head.replace("\r", "\n").split("\n", 2000)[:2000]
    lines = [line for line in lines if line.strip()][:500]
    if len(data) > _GUESS_BYTES:
        lines = lines[:-1] or lines
    lines = [line for line in lines if not line.lstrip().startswith(MARKS)] or lines

    def fit(separator: str | None) -> tuple[float, float]:
        widths = Counter(
            line.count(separator) + 1 if separator else len(line.split()) for line in lines
        )
        del widths[1]
        total = max(len(lines), 1)
        return widths.total() / total, max(widths.values(), default=0) / total

    best = max(_SEPARATORS, key=fit)
    if best == "\t" and re.match(r"%\s*(a?sym|bip) \w+\s", head):  # KONECT
        return " "
    present, regular = fit(best)
    if best == ",":  # those of `a b 0,5` are decimal marks
        spaced = all(re.fullmatch(r"([^,\s]+\s+){2,}(\d+,\d+|[^,\s]+)\s*", line) for line in lines)
    else:  # tabs may only align the columns
        aligned = regular < 1 and fit(None)[1] == 1
        spaced = best == "\t" and (aligned or _has_spaced_numbers(lines))
    return " " if spaced or (present <= 0.5 and fit(None)[0] > present) else best


def _has_spaced_numbers(lines: list[str]) -> bool:
    """Whether tabs and spaces both part numbers, as in KONECT's `1<tab>2 1 1100000000`."""
    body = lines[1:] or lines
    if not any(" " in line for line in body):
        return False
    if not all(re.fullmatch(r"[\d.\s]*", re.sub(r"(?i)(^|\s|\de)[-+]?", " ", x)) for x in body):
        return False
    rows = [[cell.strip() for cell in line.split("\t")] for line in body]
    firsts, seconds = ({row[i] for row in rows if row[i:] and " " in row[i]} for i in (0, 1))
    headed = re.search(r"[^\W\d]{2}", lines[0]) and len(lines[0].split()) != len(body[0].split())
    if headed or firsts & seconds:  # ids with spaces, such as telephone numbers
        return False
    grouped = r"\d{1,3}( \d{3})+(\.\d+)?"  # a weight with spaces between its thousands
    later = (cell for row in rows for cell in row[2:] if not re.fullmatch(grouped, cell))
    even = len({len(line.split()) for line in body}) == 1
    return bool(firsts or seconds) or (even and any(" " in cell for cell in later))


def _without_comments(source: Source, rows: TextRows) -> TextRows:
    given = source.layout.comment
    marks = MARKS if given is None else () if given in ("", "none") else (given,)
    comment = np.zeros(len(rows), dtype=bool)
    for mark in marks:
        if mark[0].encode() in source.data or not mark.isascii():
            comment |= rows.holds(0, mark, pc.starts_with)
    if not comment.any():
        return rows
    marked = rows[comment]
    if given is None and marked.row(0)[0] != "#separator":  # how a Zeek log starts
        data = _are_data(marked, rows.without(comment))
        comment[comment] = ~data
        if data.any():
            source.note(f"rows like '{marked[data].row(0)[0]}' are read as data (see --comment).")
    above = len(rows) if comment.all() else int(comment.argmin())
    preamble = tuple(str(rows.separator).join(rows.row(i)) for i in range(min(above, 1000)))
    if later := np.count_nonzero(comment[above:]):
        source.note(f"comment lines skipped among the rows: {later:,} (see --comment).")
    return replace(rows.without(comment), preamble=preamble)


def _are_data(marked: TextRows, plain: TextRows) -> np.ndarray:
    """Which rows with a comment mark fit a table of text ids, as `#python,#java` does."""
    sample = (plain if len(plain) else marked)[:1000]
    first, second = marked.column(0), marked.column(1)
    fits = marked.counts == np.bincount(sample.counts).argmax()
    fits &= matches(first, r"([#%]|//)[^\s#%].*") & ~matches(second, "")
    if not fits.any() or (len(plain) > 2 and matches(sample[1:].column(0), r"\d+").all()):
        return np.zeros_like(fits)
    if not len(plain):
        return fits
    ids = pa.concat_arrays([plain.column(0), plain.column(1)]).unique()
    if mask(pc.is_in(pc.utf8_ltrim(first, "#%/"), ids))[fits].all():
        return np.zeros_like(fits)  # rows that someone commented out
    if marked.separator == " ":  # any two words fit, so one of them must be a node elsewhere
        cells = pa.concat_arrays([first.filter(fits), second.filter(fits)])
        known = mask(pc.is_in(cells, ids)).any() or len(cells.unique()) < len(cells)
        return fits & known
    return fits
