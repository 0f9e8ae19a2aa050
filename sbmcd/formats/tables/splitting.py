"""Cuts delimited text into cells, a block of lines at a time.

CSV libraries take neither rows of several lengths nor runs of spaces, which graph files have.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.formats.source import Source
from sbmcd.formats.tables.columns import ColumnBlock, ColumnRows, lean
from sbmcd.formats.tables.rows import PADDING, TEXT, TextRows, mask, matches

MARKS = ("#", "%", "//", "```")
"""What comments start with."""
TOP_BYTES, BLOCK_BYTES = 1 << 15, 1 << 20
TOP_LINES, BLOCK_LINES = 400, 2000
"""The fewest, so that a wide table is still sampled from its top and held in long arrays."""
HELD = "\0"
"""Stands in for a quoted cell while the text is cut. No text file contains it."""


def split(source: Source, data: bytes, separator: str) -> TextRows:
    """A row for every line of UTF-8, blank ones too. A space stands for any run of white space."""
    read = partial(_read_block, data, separator)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        blocks = list(pool.map(read, _spans(data)))
    if len(blocks) > 1 and any(len(block.unclosed) for block in blocks):
        blocks = [read(slice(0, len(data)))]  # a quoted cell may run on into the next block
    if len(blocks) == 1 and isinstance(blocks[0].rows, TextRows):
        rows = blocks[0].rows
    else:
        rows = ColumnRows.from_blocks([block.rows for block in blocks], separator)
    if any(len(block.breaks) for block in blocks):
        firsts = np.cumsum([0, *(len(block.rows) for block in blocks[:-1])])
        broken = np.concatenate([b.breaks + first for b, first in zip(blocks, firsts, strict=True)])
        rows = replace(rows, lines=rows.lines + np.searchsorted(broken, np.arange(len(rows))))
    for row in blocks[0].unclosed.tolist():
        if not rows.row(row)[0].startswith(MARKS):
            complaint = "a quote opens and never closes. Close or remove it."
            raise source.error(complaint, rows.lines[row])
    return rows


def hold_quoted(text: str, separator: str) -> tuple[str, list[str]]:
    """Take out the quoted cells, which may contain separators and line breaks."""
    inside = r"[^ \t\r\n]" if separator == " " else rf"[^{re.escape(separator)}\r\n]"
    spaces = "" if separator == " " else " *+"
    parts = re.split(rf'(?<!{inside}){spaces}"((?:[^"]++|"")*+)"{spaces}(?!{inside})', text)
    return HELD.join(parts[::2]), parts[1::2]


def _spans(data: bytes) -> Iterator[slice]:
    """Runs of whole lines. The first is short, since its header keeps it from being numbers."""
    line = min(len(data), 1 << 20) // (data.count(b"\n", 0, 1 << 20) + 1)
    start, step = 0, max(TOP_BYTES, TOP_LINES * line)
    while 0 < (end := data.find(b"\n", start + step) + 1) < len(data):
        yield slice(start, end)
        start, step = end, max(BLOCK_BYTES, BLOCK_LINES * line)
    yield slice(start, len(data))


@dataclass(frozen=True)
class _Block:
    rows: TextRows | ColumnBlock
    breaks: np.ndarray
    """The row of each line break within a cell."""
    unclosed: np.ndarray
    """The row of each quote that does not close."""


def _read_block(data: bytes, separator: str, span: slice, spelt: bool = False) -> _Block:
    """Below the top, rows of one length are held by column, and as numbers unless `spelt`."""
    text, held = data[span], None
    padding = "".join(c for c in PADDING + "\t" if c != separator and c.encode()[:1] in text)
    cut = _Cut.of(text, separator)
    if b'"' in text:  # Most quotes only enclose a plain cell, but those keep any tabs.
        if "\t" not in padding and (bare := cut.without_quotes()):
            cut = bare
        else:
            plain, held = hold_quoted(text.decode(), separator)
            cut = _Cut.of(plain.encode(), separator)

    count, width = len(cut.counts), int(cut.counts[0])
    by_column = span.start > 0 and width > 0 and (cut.counts == width).all()
    if by_column:
        places = np.add.outer(np.arange(width), width * np.arange(count)).ravel()
    else:
        places = np.arange(len(cut.starts))
    cells = pc.utf8_trim(cut.cells(places), padding) if padding else cut.cells(places)

    breaks = unclosed = np.empty(0, int)
    if held is not None:
        row = np.repeat(np.arange(count), cut.counts)[places]
        unclosed = np.sort(row[matches(cells, '"([^"]|"")*')])
        stand_ins = mask(pc.equal(cells, HELD))
        quoted = pa.array(held, TEXT).take(places[stand_ins].argsort().argsort())
        lines = pc.count_substring_regex(quoted, r"\r\n?|\n").to_numpy()
        breaks = np.sort(np.repeat(row[stand_ins], lines))
        quoted = pc.utf8_trim(pc.replace_substring(quoted, '""', '"'), PADDING)
        cells = pc.replace_with_mask(cells, pa.array(stand_ins), quoted)

    if not by_column:
        starts = np.cumsum(cut.counts) - cut.counts
        rows = TextRows(cells, starts, cut.counts, np.arange(1, count + 1), separator)
        return _Block(rows, breaks, unclosed)

    def spelling() -> list[pa.Array]:
        again = _read_block(data, separator, span, spelt=True).rows
        assert isinstance(again, ColumnBlock)
        return list(again.arrays)

    columns = [cells.slice(index * count, count) for index in range(width)]
    if not spelt:
        columns = [lean(column) for column in columns]
        if any(column.type != TEXT for column in columns):  # A slice would keep all the text alive.
            columns = [pa.concat_arrays([c]) if c.type == TEXT else c for c in columns]
    return _Block(ColumnBlock(columns, spelling), breaks, unclosed)


@dataclass(frozen=True)
class _Cut:
    """Cell i is `text[starts[i] : ends[i]]`, and line i has `counts[i]` cells."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, data: bytes, separator: str) -> _Cut:
        data = data if data.endswith(b"\n") else data + b"\n"
        if len(mark := separator.encode()) > 1:
            data, mark = data.replace(mark, b"\xff"), b"\xff"  # a byte that UTF-8 never has
        text = np.frombuffer(data, np.uint8)
        breaks, returns = text == ord("\n"), None
        if b"\r" in data:
            returns = text == ord("\r")
            breaks[:-1] |= returns[:-1] & ~breaks[1:]
        gaps = breaks | (text == mark[0])
        for other in b"\t\v\f" if separator == " " else b"":
            if other in data:
                gaps |= text == other
        ends = np.flatnonzero(gaps)
        starts, lasts = np.zeros_like(ends), np.flatnonzero(breaks.take(ends))
        np.add(ends[:-1], 1, out=starts[1:])
        if returns is not None:
            ends -= returns[ends - 1] & (ends > starts)
        if separator == " " and not (filled := ends > starts).all():
            starts, ends, lasts = starts[filled], ends[filled], filled.cumsum()[lasts] - 1
        return cls(text, starts, ends, np.diff(lasts, prepend=-1))

    def without_quotes(self) -> _Cut | None:
        """None if a quote does more than enclose one of these cells."""
        quotes = self.text == ord('"')
        enclosed = quotes[self.starts] & quotes[self.ends - 1] & (self.ends - self.starts > 1)
        if 2 * np.count_nonzero(enclosed) < np.count_nonzero(quotes):
            return None
        return replace(self, starts=self.starts + enclosed, ends=self.ends - enclosed)

    def cells(self, places: np.ndarray) -> pa.Array:
        """Taken from an array over the text itself, in which cells alternate with their gaps."""
        offsets = np.empty(2 * len(self.starts) + 1, np.int64)
        offsets[:-1:2], offsets[1::2], offsets[-1] = self.starts, self.ends, len(self.text)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers).take(2 * places)
