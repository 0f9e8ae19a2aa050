"""A graph with its node ids and features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.attributes import Attributes
from sbmcd.core.sides import Sides, is_second, plain

type Matrix = Any
"""A 2-D NumPy array, a SciPy CSR array, or `LazyRows`."""


@dataclass(frozen=True)
class LazyRows:
    """A matrix too large to hold, whose rows are read or computed when they are asked for."""

    shape: tuple[int, int]
    read: Callable[[slice | np.ndarray], Matrix]

    def __getitem__(self, rows: slice | np.ndarray) -> Matrix:
        return self.read(rows)


@dataclass(frozen=True)
class Features:
    """Finite numbers for each node: a table's numbers as they are, its categories as 0 and 1,
    and its text as counts of words."""

    matrix: Matrix
    """Nodes x columns."""
    encoding: dict[str, Any]
    """Plain JSON that turns another file into the same columns. A model stores it."""
    names: tuple[str, ...] | None = None
    """The columns' names, where the file has any."""
    absent: pa.Array | None = None
    """The ids of nodes that have no row in the table, and so hold missing cells' values."""
    gaps: sparse.csr_array | None = None
    """Marks a table's missing numbers, which `matrix` holds as their column's median."""

    @property
    def categorical(self) -> np.ndarray:
        """For each column, the table's column of categories that it comes from, or -1."""
        return self._owners("categories")

    @property
    def is_word(self) -> np.ndarray:
        """Which columns count a word of some text."""
        return self._owners("words") >= 0

    @property
    def words(self) -> list[str]:
        """Of those columns."""
        return [word for rule in self.encoding.get("columns", ()) for word in rule.get("words", ())]

    def among(self, kept: np.ndarray) -> Self:
        """Of the marked nodes."""
        gaps = None if self.gaps is None else self.gaps[kept]
        return replace(self, matrix=self.matrix[kept], gaps=gaps)

    def _owners(self, kind: str) -> np.ndarray:
        if not (rules := self.encoding.get("columns")):
            return np.full(self.matrix.shape[1], -1)
        owners = [place if kind in rule else -1 for place, rule in enumerate(rules)]
        widths = [len(rule.get("categories", rule.get("words", [0]))) for rule in rules]
        return np.repeat(owners, widths)


@dataclass(frozen=True)
class Graph:
    """Nodes in an order that depends only on their ids, and the arcs between them."""

    ids: pa.Array
    """Distinct strings. See `names`."""
    adjacency: sparse.csr_array
    """Canonical CSR of positive weights, without loops; symmetric unless directed. Weights are
    float64, and the ones of an unweighted graph float32, which the kernels take as it is."""
    directed: bool = False
    weighted: bool = False
    features: Features | None = None
    negative: sparse.csr_array | None = None
    """The strengths of the ties of negative weight, in the form of `adjacency`, if any."""
    sides: Sides | None = None
    """Of a two-mode graph, in which every edge joins the two."""
    annotations: Features | None = None
    """Columns that describe the communities, and do not shape them."""
    captions: pa.Array | None = None
    """The name that the input gives each node beside its id, or null. See `shown`."""
    attributes: Attributes | None = None
    """The input's columns, if they were asked for."""

    @cached_property
    def names(self) -> pa.Array:
        """The ids as they were written, without the mark of a two-mode graph's second side."""
        return plain(self.ids) if self.sides else self.ids

    @cached_property
    def shown(self) -> pa.Array:
        """What to call each node for a reader: its name, or else its id."""
        return self.names if self.captions is None else pc.coalesce(self.captions, self.names)

    @cached_property
    def second(self) -> np.ndarray:
        """Which nodes are on the second side."""
        return is_second(self.ids) if self.sides else np.zeros(self.nodes, bool)

    def label(self, node: int) -> str:
        """What to call a node where it is shown alone."""
        name = self.shown[node].as_py()
        return f"{name} ({self.sides[int(self.second[node])]})" if self.sides else name

    @property
    def oriented(self) -> Self:
        """With each edge as an arc to the second side. Degrees then expect none within a side."""
        first = sparse.diags_array(1.0 * ~self.second)
        adjacency, negative = (
            None if each is None else (first @ each).sorted_indices()
            for each in (self.adjacency, self.negative)
        )
        return replace(self, adjacency=adjacency, negative=negative, directed=True)

    @property
    def nodes(self) -> int:
        return len(self.ids)

    @property
    def edges(self) -> int:
        """Distinct pairs of either sign; ordered pairs when directed."""
        return self.adjacency.nnz // (1 if self.directed else 2) + self.negative_edges

    @property
    def negative_edges(self) -> int:
        return 0 if self.negative is None else self.negative.nnz // (1 if self.directed else 2)

    @property
    def signed(self) -> sparse.csr_array:
        """The weights with their signs."""
        return self.adjacency if self.negative is None else self.adjacency - self.negative

    @cached_property
    def symmetric(self) -> sparse.csr_array:
        """The adjacency without direction."""
        return (self.adjacency + self.adjacency.T).tocsr() if self.directed else self.adjacency

    @cached_property
    def linked(self) -> np.ndarray:
        """Which nodes have an edge of either sign."""
        linked = np.diff(self.symmetric.indptr) > 0
        if self.negative is not None:
            linked |= self.negative.sum(axis=0) + self.negative.sum(axis=1) > 0
        return linked

    def among(self, kept: np.ndarray) -> Self:
        """The subgraph of the marked nodes."""
        if kept.all():
            return self
        return replace(
            self,
            ids=self.ids.filter(kept),
            adjacency=submatrix(self.adjacency, kept),
            features=self.features and self.features.among(kept),
            negative=None if self.negative is None else submatrix(self.negative, kept),
            annotations=self.annotations and self.annotations.among(kept),
            captions=None if self.captions is None else self.captions.filter(kept),
            attributes=None,
        )


def submatrix(adjacency: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    """The arcs among the marked nodes."""
    if kept.all():
        return adjacency
    rows = adjacency[kept]
    if not kept[rows.indices].all():
        return rows[:, kept]
    # No arc leaves these nodes, so new numbers will do, which is several times quicker.
    places = np.cumsum(kept, dtype=rows.indices.dtype) - 1
    return sparse.csr_array((rows.data, places[rows.indices], rows.indptr), (rows.shape[0],) * 2)
