"""The quick way through a large text file that holds nothing but rows of one length.

The top of the file is read by all the rules of `delimited`. If it needs none of the rare ones,
Arrow's CSV reader takes the rest. Whatever that could read differently is left to `delimited`.
"""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.ids import as_integers
from sbmcd.core.observer import SILENT
from sbmcd.errors import InputError
from sbmcd.formats.source import Source
from sbmcd.formats.tables.columns import ColumnRows
from sbmcd.formats.tables.delimited import MARKS, OWN_HEADER, read_rows
from sbmcd.formats.tables.rows import PADDING, TEXT, Rows, mask

TOP_BYTES = 1 << 19
"""More than `delimited` looks at to guess the separator."""
BLOCK_BYTES = 1 << 21
_TOP_LINES, _BLOCK_LINES = 500, 2000
"""The fewest, so that a wide table is still sampled from its top and read in long arrays."""
_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?((?:[#%]+(?:[ \t][^\r\n]*)?\r?\n)*)")


class _Irregular(Exception):
    pass


def read_regular(source: Source) -> Rows | None:
    """What `read_rows` would give, or None if the file is small or needs that."""
    data, layout = source.data, source.layout
    if layout.text_encoding or layout.comment is not None or layout.skip_rows:
        return None
    line_bytes = TOP_BYTES // (data.count(b"\n", 0, TOP_BYTES) + 1)
    top_end = data.find(b"\n", max(TOP_BYTES, _TOP_LINES * line_bytes)) + 1
    comments = _COMMENTS.match(data)
    assert comments is not None
    start, line = comments.end(), comments[1].count(b"\n") + 1
    if start >= top_end or b"\0" in data or data.find(b"{", start) >= 0:
        return None
    with suppress(InputError, UnicodeDecodeError, pa.ArrowInvalid, _Irregular):
        own = OWN_HEADER.match(data[:top_end].decode("utf-8-sig"))
        top = read_rows(replace(source, data=data[:top_end], observer=SILENT))
        if not own and _is_regular(top, line, data[start:top_end]):
            step = max(BLOCK_BYTES, _BLOCK_LINES * line_bytes)
            return _read_below(top, data, data.index(b"\n", start) + 1, step, line)
    return None


def _is_regular(top: Rows, line: int, text: bytes) -> bool:
    """Whether each line of the text became a row, all of one length."""
    separator = str(top.separator)
    return bool(
        len(top) == text.count(b"\n") > 1
        and (top.lines == np.arange(line, line + len(top))).all()
        and top.counts.min() == top.counts.max() > 1
        and len(separator.encode()) == 1
        and not top.row(0)[0].startswith(MARKS)
    )


def _read_below(top: Rows, data: bytes, start: int, step: int, line: int) -> Rows:
    """`start` is where the second row begins, since the first may be a header."""
    separator, width = str(top.separator), int(top.counts[0])
    if separator == " " and any(data.find(space, start) >= 0 for space in b"\t\v\f"):
        raise _Irregular
    present = (c for c in PADDING + "\t" if data.find(c.encode()[0], start) >= 0)
    padding = "".join(c for c in present if c != separator)
    quotes = data.find(b'"', start) >= 0
    if quotes and "\t" in padding:  # a quoted cell keeps its tabs
        raise _Irregular
    text = _Text(list(_blocks(data, start, step)), separator, width, padding, quotes)
    body = text.read([_kind(top[1:200].column(index)) for index in range(width)])
    count = 1 + sum(text.line_counts)
    cells = top.cells.slice(top.starts[0], len(top) * width)
    about = {"separator": separator, "preamble": top.preamble}
    return ColumnRows.from_columns(body, count, text.spelling, cells, 1, line, **about)


def _blocks(data: bytes, start: int, step: int) -> Iterator[memoryview]:
    """Runs of whole lines, up to the blank ones at the end."""
    last = len(data) - len(data[-100:]) + len(data[-100:].rstrip(b"\r\n"))
    while start < last:
        end = data.find(b"\n", start + step, last) + 1 or last
        if data.startswith(b"\xef\xbb\xbf", start):  # Arrow would drop it
            raise _Irregular
        yield memoryview(data)[start:end]
        start = end


def _kind(sample: pa.Array) -> pa.DataType:
    if as_integers(sample) is not None:
        return pa.int64()
    with suppress(pa.ArrowInvalid):
        return sample.cast(pa.float64()).type
    return TEXT


@dataclass(frozen=True)
class _Text:
    blocks: list[memoryview]
    separator: str
    width: int
    padding: str
    quotes: bool

    def read(self, kinds: Sequence[pa.DataType]) -> list[pa.ChunkedArray | None]:
        """Each column as its kind. Failing that, integers become text, and floats None."""
        ends = np.cumsum([0, *self.line_counts]).tolist()
        floats = {i: np.empty(ends[-1]) for i, kind in enumerate(kinds) if kind == pa.float64()}

        def read_block(block: memoryview, start: int, end: int) -> list[pa.Array | None]:
            columns: list[pa.Array | None] = [*self._read_block(kinds, block, end - start)]
            for index, cells in enumerate(columns):
                if cells is not None and cells.type == pa.float64():
                    floats[index][start:end], columns[index] = cells.to_numpy(), None
            return columns

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            blocks = list(pool.map(read_block, self.blocks, ends, ends[1:]))
        return [_joined(parts, floats.get(i)) for i, parts in enumerate(zip(*blocks, strict=True))]

    @cached_property
    def line_counts(self) -> list[int]:
        inner = (np.frombuffer(block, np.uint8)[:-1] for block in self.blocks)
        return [int(np.count_nonzero(text == ord("\n"))) + 1 for text in inner]

    def spelling(self, index: int) -> pa.ChunkedArray:
        return self._as_text[index]

    @cached_property
    def _as_text(self) -> list[pa.ChunkedArray]:
        return self.read([TEXT] * self.width)

    def _read_block(
        self, kinds: Sequence[pa.DataType], block: memoryview, lines: int
    ) -> list[pa.Array]:
        try:  # Arrow would take `007` for an integer, so those are read as text
            columns = self._parse(block, [TEXT if kind == pa.int64() else kind for kind in kinds])
        except pa.ArrowInvalid:
            columns = self._parse(block, [TEXT] * self.width)
        if len(columns[0]) != lines:
            raise _Irregular
        for index, cells in enumerate(columns):
            if cells.type == TEXT:
                columns[index] = self._checked(cells, kinds[index], first=index == 0)
        return columns

    def _checked(self, cells: pa.Array, kind: pa.DataType, first: bool) -> pa.Array:
        cells = _unquoted(cells) if self.quotes else cells
        cells = pc.utf8_trim(cells, self.padding) if self.padding else cells
        if kind == pa.int64() and (integers := as_integers(cells)) is not None:
            return integers
        if kind == pa.float64():
            with suppress(pa.ArrowInvalid):
                return cells.cast(kind)
        blank = (first or self.separator == " ") and pc.any(pc.equal(cells, "")).as_py()
        if blank or (first and any(pc.any(pc.starts_with(cells, m)).as_py() for m in MARKS)):
            raise _Irregular
        return cells

    def _parse(self, block: memoryview, kinds: Sequence[pa.DataType]) -> list[pa.Array]:
        from pyarrow import csv

        names = [str(index) for index in range(self.width)]
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
            csv.ParseOptions(delimiter=self.separator, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict(zip(names, kinds, strict=True)), null_values=[]),
        )
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _unquoted(cells: pa.Array) -> pa.Array:
    """Quotes may only enclose a whole cell that would not need them."""
    quotes = pc.count_substring(cells, '"').to_numpy()
    enclosed = mask(pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"')))
    if (quotes != 2 * enclosed).any():
        raise _Irregular
    return pc.ascii_trim(cells, '"')


def _joined(parts: Sequence[pa.Array | None], floats: np.ndarray | None) -> pa.ChunkedArray | None:
    """One column from its blocks. A block that is None went into `floats`."""
    arrays = [part for part in parts if part is not None]
    if len(arrays) < len(parts):
        return None if arrays else pa.chunked_array([floats])
    kinds = {part.type for part in arrays}
    kind = TEXT if TEXT in kinds else pa.int64() if len(kinds) > 1 else kinds.pop()
    return pa.chunked_array([part.cast(kind) for part in arrays])
