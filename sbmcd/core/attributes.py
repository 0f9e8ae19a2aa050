"""What the input says of nodes and edges, beyond what a fit uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Columns:
    """Named columns of text, each spelt only if it is asked for. An empty cell has no value."""

    names: Sequence[str]
    read: Callable[[int], pa.Array]

    def take(self, rows: np.ndarray) -> Columns:
        return Columns(self.names, lambda index: self.read(index).take(rows))


@dataclass(frozen=True)
class NodeColumns:
    """What one file or object says of some nodes."""

    origin: str
    """What to call it in a message."""
    ids: pa.Array
    columns: Columns
    id_column: int | None = None
    ignored: frozenset[str] = frozenset()
    """The names of the columns that --ignore-columns lists."""


@dataclass(frozen=True)
class Attributes:
    """The input's columns, kept to be written into a graph file. Null is no value."""

    nodes: dict[str, pa.Array]
    """A cell for each node of the graph."""
    edges: dict[str, pa.Array]
    """A cell for each edge as it was listed, so a pair may repeat."""
    ends: tuple[np.ndarray, np.ndarray]
    """The nodes of those edges."""
