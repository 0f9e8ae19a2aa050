"""Rows of text cells, as a file has them: of any length, and before any has a meaning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
PADDING = " \u00a0\ufeff"
"""What is trimmed from every cell. Unquoted ones lose tabs too."""

type Test = Callable[[pa.Array, str], pa.Array]


def mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match the pattern from end to end, in any letter case."""
    return mask(pc.match_substring_regex(cells, f"^(?is:{pattern})$"))


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges of `counts[i]` numbers from `starts[i]`, end to end."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


@dataclass(frozen=True)
class TextRows:
    """Row i is `cells[starts[i] : starts[i] + counts[i]]`, from line `lines[i]` of the file."""

    cells: pa.Array
    starts: np.ndarray
    counts: np.ndarray
    lines: np.ndarray
    separator: str | None = None
    """Of a text file. A space stands for any run of spaces and tabs."""
    preamble: tuple[str, ...] = ()
    """The comments above the first row."""

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[str]], lines: Sequence[int] | None = None) -> Self:
        lists = pa.array(rows, pa.large_list(TEXT))
        offsets = lists.offsets.to_numpy()
        numbers = np.arange(1, len(offsets)) if lines is None else np.array(lines, dtype=int)
        return cls(pc.utf8_trim(lists.values, PADDING), offsets[:-1], np.diff(offsets), numbers)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        return replace(
            self, starts=self.starts[which], counts=self.counts[which], lines=self.lines[which]
        )

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.counts[index]).to_pylist()

    def column(self, index: int) -> pa.Array:
        """One cell of each row; empty where the row is too short."""
        short = self.counts <= index
        if not short.any():
            return self.cells.take(self.starts + index)
        return self.cells.take(pa.array(self.starts + index, mask=short)).fill_null("")

    def stored(self, index: int) -> pa.ChunkedArray | None:
        """A column that is at hand whole: text, integers that print as the text, or floats."""
        return None

    def exact(self, index: int) -> pa.Array | pa.ChunkedArray:
        """A column as text, or as integers that print as the text, whichever costs least."""
        cells = self.stored(index)
        return self.column(index) if cells is None or pa.types.is_floating(cells.type) else cells

    def holds(self, index: int, text: str, test: Test = pc.equal) -> np.ndarray:
        """Which rows have this text in a column: as the whole cell, or by `pc.starts_with`."""
        return mask(test(self.column(index), text))

    def by_row(self) -> TextRows:
        """These rows, with all their text in `cells`."""
        return self

    def tail(self, first: int) -> tuple[np.ndarray, pa.Array]:
        """The filled cells from column `first` on, and the row of each."""
        counts = np.maximum(self.counts - first, 0)
        cells = self.cells.take(spans(self.starts + first, counts))
        filled = mask(pc.not_equal(cells, ""))
        return np.repeat(np.arange(len(self)), counts)[filled], cells.filter(filled)

    def without_blanks(self) -> Self:
        blank = self.holds(0, "")
        suspects = np.flatnonzero(blank)
        blank[suspects[self[suspects].tail(1)[0]]] = False
        return self.without(blank)

    def without(self, dropped: np.ndarray) -> Self:
        """The other rows. Dropping rows only from the two ends copies nothing."""
        if dropped.all():
            return self[:0]
        span = slice(dropped.argmin(), len(self) - dropped[::-1].argmin())
        return self[~dropped] if dropped[span].any() else self[span]
