"""Splits delimited text into rows: separators, quotes and comments."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import Source
from sbmcd.formats.tables.rows import PADDING, TEXT, Rows, mask, matches
from sbmcd.formats.tables.spreadsheet import ASSIGNMENT_COLUMNS, unguard

_SEPARATORS = "\t;,|"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
MARKS = ("#", "%", "//", "```")
_BLOCK = 1 << 20
_HELD = "\0"
"""Stands in for a quoted cell while the text is split. No text file contains it."""
_RULE = re.compile(r"(?<=[\r\n])(?=[-+|: ]*---)[-+|: ]+(?=[\r\n])")
"""The line under the header of a Markdown or psql table."""
OWN_HEADER = re.compile("([,\t])".join(ASSIGNMENT_COLUMNS) + "[\r\n]")


def read_rows(source: Source) -> Rows:
    """The rows of a text file, without blank ones and comments."""
    text, separator = source.text(), source.layout.separator
    if own := OWN_HEADER.match(text):
        rows = split(source, text, own[1]).without_blanks()
        return replace(rows, cells=unguard(rows.cells)) if own[1] == "," else rows
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        text, separator = text[hint.end() :], separator or hint[1]
    if skip := source.layout.skip_rows:
        text = re.sub(r"[^\r\n]*(\r\n?|\n)", "\n", text, count=skip)
    if rule := _RULE.search(text, 0, 10_000):
        text = text[: rule.start()] + text[rule.end() :]
    rows = split(source, text, _NAMED.get(separator or "", separator) or _guess_separator(text))
    return _without_comments(source, rows.without_blanks())


def split(source: Source, text: str, separator: str) -> Rows:
    """A row for every line, blank ones too."""
    text, held = _hold_quoted(text, separator)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        lists = pa.concat_arrays(list(pool.map(partial(_cut, separator=separator), _blocks(text))))
    cells = lists.values
    if padding := "".join(c for c in PADDING + "\t" if c in text and c != separator):
        cells = pc.utf8_trim(cells, padding)
    offsets = lists.offsets.to_numpy()
    numbers = np.arange(1, len(offsets))

    def row_of(flags: np.ndarray) -> np.ndarray:
        return np.searchsorted(offsets, np.flatnonzero(flags), side="right") - 1

    unclosed = row_of(matches(cells, '"[^"]*')) if '"' in text else np.empty(0, int)
    if held:
        quoted = pc.replace_substring(pa.array(held, TEXT), '""', '"')
        places = mask(pc.equal(cells, _HELD))
        cells = pc.replace_with_mask(cells, pa.array(places), pc.utf8_trim(quoted, PADDING))
        breaks = pc.count_substring_regex(quoted, r"\r\n?|\n").to_numpy()
        numbers += np.bincount(row_of(places) + 1, breaks, len(offsets))[:-1].cumsum().astype(int)
    rows = Rows(cells, offsets[:-1], np.diff(offsets), numbers, separator)
    for row in unclosed.tolist():
        if not rows.row(row)[0].startswith(MARKS):
            raise source.error("a quote opens and never closes. Close or remove it.", numbers[row])
    return rows


def _blocks(text: str) -> Iterator[str]:
    """Runs of whole lines, without the line break between one run and the next."""
    start = 0
    while (end := text.find("\n", start + _BLOCK)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _cut(text: str, separator: str) -> pa.Array:
    """A list of cells for each line. CSV readers allow neither runs of spaces nor ragged rows."""
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").values
    if separator == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return pc.split_pattern(lines, separator)


def _hold_quoted(text: str, separator: str) -> tuple[str, list[str]]:
    """Take out the cells that may contain separators: quoted ones, and NetworkX's dictionaries."""
    if "{" in text and re.search(r"[ \t,;]\{('.*)?\}[ \t]*[\r\n]", text[:100_000]):
        text = re.sub(
            r"(?<=[ \t,;])\{('[^\r\n]{0,2000})?\}(?=[ \t]*(?![^\r\n]))",
            lambda found: '"' + found[0].replace('"', '""') + '"',
            text,
        )
    if '"' not in text:
        return text, []
    inside = r"[^ \t\r\n]" if separator == " " else rf"[^{re.escape(separator)}\r\n]"
    spaces = "" if separator == " " else " *+"
    parts = re.split(rf'(?<!{inside}){spaces}"((?:[^"]++|"")*+)"{spaces}(?!{inside})', text)
    return _HELD.join(parts[::2]), parts[1::2]


def _guess_separator(text: str) -> str:
    """The separator that most of the first lines have, and have equally often."""
    head = _hold_quoted(text[:500_000].lstrip(), " ")[0]
    head = re.sub(r'(?<![^\t;,|\r\n ])"(?:[^"]++|"")*+"', _HELD, head)
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=500)[:500] if line.strip()]
    if len(text) > 500_000:
        lines = lines[:-1] or lines
    lines = [line for line in lines if not line.lstrip().startswith(MARKS)] or lines

    def fit(separator: str | None) -> tuple[float, float]:
        widths = Counter(len(line.split(separator)) for line in lines)
        del widths[1]
        total = max(len(lines), 1)
        return widths.total() / total, max(widths.values(), default=0) / total

    best = max(_SEPARATORS, key=fit)
    present, regular = fit(best)
    if best == ",":  # those of `a b 0,5` are decimal marks
        spaced = all(re.fullmatch(r"([^,\s]+\s+){2,}(\d+,\d+|[^,\s]+)\s*", line) for line in lines)
    else:  # tabs may only align the columns
        spaced = best == "\t" and regular < 1 and fit(None)[1] == 1
    return " " if spaced or (present <= 0.5 and fit(None)[0] > present) else best


def _without_comments(source: Source, rows: Rows) -> Rows:
    given = source.layout.comment
    marks = MARKS if given is None else () if given in ("", "none") else (given,)
    comment = np.zeros(len(rows), dtype=bool)
    for mark in marks:
        if mark[0].encode() in source.data or not mark.isascii():
            comment |= mask(pc.starts_with(rows.cells, mark))[rows.starts]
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


def _are_data(marked: Rows, plain: Rows) -> np.ndarray:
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
