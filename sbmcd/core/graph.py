"""A graph with its node ids and features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.core.team import ALONE, Team

Matrix: TypeAlias = Any
"""A 2-D NumPy array or a SciPy CSR array."""


@dataclass(frozen=True)
class Features:
    """Finite numbers for each node: a table's numbers as they are, its categories as 0 and 1."""

    matrix: Matrix
    """Nodes x columns; in a team, only the nodes of this member's share."""
    encoding: dict[str, Any]
    """Plain JSON that turns another file into the same columns. A model stores it."""
    names: tuple[str, ...] | None = None
    """The columns' names, where the file has any."""
    absent: pa.Array | None = None
    """The ids of nodes that have no row in the table, and so hold missing cells' values."""


@dataclass(frozen=True)
class Graph:
    """Nodes in an order that depends only on their ids, and the arcs between them."""

    ids: pa.Array
    """Distinct strings."""
    adjacency: sparse.csr_array
    """Canonical CSR of positive float64 weights, without loops; symmetric unless directed."""
    directed: bool = False
    weighted: bool = False
    features: Features | None = None
    team: Team = ALONE
    """The processes that hold this graph. Each has all ids and edges."""

    @property
    def nodes(self) -> int:
        return len(self.ids)

    @property
    def edges(self) -> int:
        """Distinct pairs; ordered pairs when directed."""
        return self.adjacency.nnz if self.directed else self.adjacency.nnz // 2

    @cached_property
    def symmetric(self) -> sparse.csr_array:
        """The adjacency without direction."""
        return (self.adjacency + self.adjacency.T).tocsr() if self.directed else self.adjacency

    @cached_property
    def linked(self) -> np.ndarray:
        """Which nodes have an edge."""
        return np.diff(self.symmetric.indptr) > 0
