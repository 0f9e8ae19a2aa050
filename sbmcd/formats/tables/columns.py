"""Rows that are stored by column, as numbers where they can be, and spelt only on demand."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.ids import as_integers
from sbmcd.formats.tables.rows import TEXT, Test, TextRows, mask


def lean(cells: pa.Array) -> pa.Array:
    """Text as integers that print as it, else as floats, else as it is."""
    with suppress(ValueError):
        float(first := cells[0].as_py())  # Arrow's cast of words takes long to fail.
        integers = as_integers(cells) if first.isdigit() else None
        return cells.cast(pa.float64()) if integers is None else integers
    return cells


@dataclass(frozen=True)
class ColumnBlock:
    """A block of rows of one length."""

    arrays: Sequence[pa.Array]
    """Text, or integers that are spelt as they print, or floats."""
    spelling: Callable[[], Sequence[pa.Array]] | None = None
    """Gives the text that the floats came from, if there was any."""

    def __len__(self) -> int:
        return len(self.arrays[0])

    @property
    def counts(self) -> np.ndarray:
        return np.broadcast_to(np.int32(len(self.arrays)), len(self))

    def cells(self, index: int, which: slice | np.ndarray, spelt: bool) -> pa.Array:
        if index >= len(self.arrays):
            cells = pa.repeat(pa.scalar("", TEXT), len(self))
        elif spelt and pa.types.is_floating(self.arrays[index].type):
            cells = self._spelt[index]
        else:
            cells = self.arrays[index]
        return cells[which] if isinstance(which, slice) else cells.take(which)

    @cached_property
    def _spelt(self) -> Sequence[pa.Array]:
        return self.spelling() if self.spelling else self.arrays


@dataclass(frozen=True, kw_only=True)
class ColumnRows(TextRows):
    """`starts[i]` is row i's number among those of all the blocks. `cells` is not used."""

    blocks: Sequence[TextRows | ColumnBlock]

    @classmethod
    def from_blocks(
        cls, blocks: Sequence[TextRows | ColumnBlock], separator: str | None = None
    ) -> Self:
        count = sum(map(len, blocks))
        numbers = np.arange(count + 1, dtype=np.int32 if count < 2**31 - 1 else np.int64)
        counts = np.concatenate([block.counts for block in blocks], dtype=np.int32)
        return cls(pa.array([], TEXT), numbers[:-1], counts, numbers[1:], separator, blocks=blocks)

    def row(self, index: int) -> list[str]:
        return self[np.array([index])].by_row().row(0)

    def tail(self, first: int) -> tuple[np.ndarray, pa.Array]:
        return self.by_row().tail(first)

    def column(self, index: int) -> pa.Array:
        parts = [part.cast(TEXT) for part in self._parts(index, spelt=True)]
        return self._in_order(pa.concat_arrays(parts or [self.cells]))

    def stored(self, index: int) -> pa.ChunkedArray | None:
        parts = list(self._parts(index, spelt=False))
        if any(part.type != TEXT for part in parts):
            numbers = [lean(part) if part.type == TEXT else part for part in parts]
            parts = parts if any(part.type == TEXT for part in numbers) else numbers
        kinds = {part.type for part in parts}
        if not kinds or {TEXT, pa.float64()} <= kinds:
            return None
        kind = next(kind for kind in (TEXT, pa.float64(), pa.int64(), *kinds) if kind in kinds)
        parts = [part if part.type == kind else part.cast(kind, safe=False) for part in parts]
        return self._in_order(pa.chunked_array(parts))

    def holds(self, index: int, text: str, test: Test = pc.equal) -> np.ndarray:
        digits = text.removeprefix("-").isdigit() or text == "-"
        spelt = bool(text) and text[0] in "+-.0123456789iInN"  # as a float may start
        found = [np.zeros(0, dtype=bool)]
        for part in self._parts(index, spelt):
            possible = part.type == TEXT or (spelt if part.type == pa.float64() else digits)
            flags = mask(test(part.cast(TEXT), text)) if possible else np.zeros(len(part), bool)
            found.append(flags)
        return self._in_order(np.concatenate(found))

    def by_row(self) -> TextRows:
        cells, starts, done = [self.cells], [np.zeros(0, int)], 0
        for block, which in self._chosen:
            if isinstance(block, TextRows):
                own, first = block.cells, block.starts[which]
            else:
                width = len(block.arrays)
                columns = (block.cells(index, which, spelt=True) for index in range(width))
                own = pa.concat_arrays([column.cast(TEXT) for column in columns])
                own = own.take(np.arange(len(own)).reshape(width, -1).T.ravel())
                first = np.arange(0, len(own), width)
            cells.append(own)
            starts.append(first + done)
            done += len(own)
        firsts = self._in_order(np.concatenate(starts))
        whole = cells[1] if len(cells) == 2 else pa.concat_arrays(cells)
        return TextRows(whole, firsts, self.counts, self.lines, self.separator, self.preamble)

    def _parts(self, index: int, spelt: bool) -> Iterator[pa.Array]:
        """A column's cells from each block."""
        for block, which in self._chosen:
            if isinstance(block, TextRows):
                yield block[which].column(index)
            else:
                yield block.cells(index, which, spelt)

    @cached_property
    def _order(self) -> np.ndarray | None:
        """Each row's place among these rows as the file has them, unless that is its place here."""
        starts = self.starts
        return None if (starts[1:] > starts[:-1]).all() else starts.argsort().argsort()

    def _in_order(self, values: pa.Array) -> pa.Array:
        return values if self._order is None else values.take(self._order)

    @cached_property
    def _chosen(self) -> list[tuple[TextRows | ColumnBlock, slice | np.ndarray]]:
        """The blocks that hold any of these rows, and which of their rows those are."""
        ordered = self._order is None
        starts = self.starts if ordered else np.sort(self.starts)
        firsts = np.cumsum([0, *map(len, self.blocks)], dtype=starts.dtype)
        chosen: list[tuple[TextRows | ColumnBlock, slice | np.ndarray]] = []
        bounds = starts.searchsorted(firsts)
        for number in np.flatnonzero(np.diff(bounds)).tolist():
            run, first = starts[bounds[number] : bounds[number + 1]], firsts[number]
            whole = ordered and run[-1] - run[0] == len(run) - 1
            which = slice(run[0] - first, run[-1] - first + 1) if whole else run - first
            chosen.append((self.blocks[number], which))
        return chosen
