"""Rows that are stored by column, as numbers where they can be, and spelt only on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sbmcd.core.ids import as_integers
from sbmcd.formats.tables.rows import TEXT, Rows


@dataclass(frozen=True, kw_only=True)
class ColumnRows(Rows):
    """Rows of one length. `starts[i]` is row i's number, and `cells` holds only the first few."""

    body: Sequence[pa.ChunkedArray | None]
    """The columns from row `first` on: text, or integers that are spelt as they print, or floats.
    None stands for a column that only `spelling` has."""
    first: int
    spelling: Callable[[int], pa.ChunkedArray]
    """The text of a column of `body` that lost it."""

    @classmethod
    def from_columns(
        cls,
        body: Sequence[pa.ChunkedArray | None],
        count: int,
        spelling: Callable[[int], pa.ChunkedArray],
        top: pa.Array | None = None,
        first: int = 0,
        line: int = 1,
        **about: Any,
    ) -> Self:
        """`count` rows from `line` on. The cells in `top` cover those before `first`, or more."""
        numbers = np.arange(count + line, dtype=np.int32 if count + line < 2**31 else np.int64)
        cells = pa.array([], TEXT) if top is None else top
        rows = cells, numbers[:count], np.broadcast_to(len(body), count), numbers[line:]
        return cls(*rows, body=body, first=first, spelling=spelling, **about)

    def row(self, index: int) -> list[str]:
        return self[np.array([index])]._by_row().row(0)

    def tail(self, first: int) -> tuple[np.ndarray, pa.Array]:
        return self._by_row().tail(first)

    def column(self, index: int) -> pa.Array:
        if index >= len(self.body):
            return pa.repeat(pa.scalar("", TEXT), len(self))
        if self._on_top:
            return self._by_row().column(index)
        cells = self.body[index]
        if cells is None or pa.types.is_floating(cells.type):
            cells = self.spelling(index)
        chosen = self._chosen(cells, index)
        if chosen is None:
            chosen = self._chosen(cells.cast(TEXT), index)
        assert chosen is not None
        return chosen.cast(TEXT).combine_chunks()

    def stored(self, index: int) -> pa.ChunkedArray | None:
        cells = self.body[index] if index < len(self.body) and len(self) else None
        return None if cells is None else self._chosen(cells, index)

    @cached_property
    def _on_top(self) -> bool:
        return not len(self) or (int(self.starts.max()) + 1) * len(self.body) <= len(self.cells)

    @cached_property
    def _consecutive(self) -> bool:
        starts = self.starts
        return starts[-1] - starts[0] == len(self) - 1 and bool((starts[1:] > starts[:-1]).all())

    def _chosen(self, cells: pa.ChunkedArray, index: int) -> pa.ChunkedArray | None:
        """These rows of a column, or None if one above the body is not of the column's type."""
        first = self.first
        if self.starts.min() < first:
            above = self.cells.take(np.arange(first) * len(self.body) + index)
            if pa.types.is_integer(cells.type) and as_integers(above) is None:
                return None
            try:
                cells, first = pa.chunked_array([above.cast(cells.type), *cells.chunks]), 0
            except pa.ArrowInvalid:
                return None
        if self._consecutive:
            return cells.slice(self.starts[0] - first, len(self))
        return cells.take(self.starts - first)

    def _by_row(self) -> Rows:
        count, width = len(self), len(self.body)
        cells, starts = self.cells, self.starts.astype(np.int64) * width
        if not self._on_top:
            by_row = (np.arange(count)[:, None] + count * np.arange(width)).ravel()
            cells = pa.concat_arrays([self.column(index) for index in range(width)]).take(by_row)
            starts = np.arange(count) * width
        return Rows(cells, starts, self.counts, self.lines, self.separator)
