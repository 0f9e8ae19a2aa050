"""A table of text cells, whatever file it came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from sbmcd.errors import InputError
from sbmcd.formats.integer_ids import as_plain_integers
from sbmcd.formats.source import Source
from sbmcd.formats.tables.rows import TextRows
from sbmcd.preprocess.table import caseless

TOTAL = "(grand )?(totals?|sum):?"
"""What heads a spreadsheet's row or column of totals."""


def key(name: str) -> str:
    """A column's name without what varies between exports: `Source ID` is `sourceid`."""
    return re.sub(r"[\W_]", "", caseless(name))


def shown(items: Sequence[str], limit: int = 8) -> str:
    """The first few items, for a message."""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(item[:40] for item in items[:limit]) + more


@dataclass(frozen=True)
class Table:
    source: Source
    rows: TextRows
    """Without the header."""
    width: int
    header: tuple[str, ...] | None = None

    @classmethod
    def from_records(
        cls,
        source: Source,
        records: Sequence[Mapping[str, str]],
        first: Sequence[str] = (),
        lines: Sequence[int] | None = None,
    ) -> Self:
        """A column for each key of any record, starting with `first`."""
        header = tuple(dict.fromkeys([*first, *(name for record in records for name in record)]))
        source.check_expansion(32 * len(header) * len(records))
        cells = [[record.get(name, "") for name in header] for record in records]
        names = tuple(name.strip() for name in header)
        return cls(source, TextRows.from_lists(cells, lines), len(header), names)

    def __len__(self) -> int:
        return len(self.rows)

    def name(self, index: int) -> str:
        return self.header[index] if self.header and self.header[index] else f"column {index + 1}"

    @property
    def names(self) -> list[str]:
        return [self.name(index) for index in range(self.width)]

    def column(self, index: int) -> pa.Array:
        return self.rows.column(index)

    def ids(self, index: int) -> pa.Array:
        """A column that must name a node in every row."""
        return as_plain_integers(self.source, self.column(self.filled(index)))

    def filled(self, index: int) -> int:
        """The index, once the column is known to name a node in every row."""
        self.refuse(
            self.rows.holds(index, ""),
            index,
            "is empty. Fill in the id, or delete the row if it holds totals, units or notes.",
        )
        return index

    def find(self, wanted: str, flag: str) -> int:
        """The column that the user means by a name, or by a number from 1 (-1 is the last)."""
        names = self.names
        for same in (str, caseless, key):
            if found := [i for i, name in enumerate(names) if same(name) == same(wanted) != ""]:
                if len(found) > 1:
                    raise self.source.error(
                        f"{len(found)} columns are named '{wanted}'. Give {flag} a column's number."
                    )
                return found[0]
        if re.fullmatch(r"-?[0-9]{1,9}", wanted) and 0 < abs(int(wanted)) <= self.width:
            return int(wanted) - 1 if int(wanted) > 0 else self.width + int(wanted)
        raise self.source.error(
            f"there is no column '{wanted}' for {flag}. "
            f"Give a number from 1 to {self.width}"
            + (f" or one of: {shown(names, 40)}." if self.header else "; the file has no header.")
        )

    def headed(self, pattern: str) -> list[int]:
        """The columns whose `key` matches."""
        return [i for i, name in enumerate(self.header or ()) if re.fullmatch(pattern, key(name))]

    @property
    def data_columns(self) -> list[int]:
        """All columns but the row numbers that pandas and R put first."""
        counters = self.headed(r"|unnamed\d+|index|rownames?")
        first = sum(index == place for place, index in enumerate(counters))
        return list(range(first, self.width))

    def error(self, row: int, message: str) -> InputError:
        return self.source.error(message, self.rows.lines[row])

    def refuse(self, bad: np.ndarray, column: int, complaint: str) -> None:
        """Raise at the first bad row, if any, and show its cell."""
        if bad.any():
            row = int(bad.argmax())
            cell = self.rows[row : row + 1].column(column)[0].as_py()
            subject = f"'{cell[:60]}' in {self.name(column)}" if cell else self.name(column)
            raise self.error(row, f"{subject} {complaint}")
