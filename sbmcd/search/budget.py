"""How much work the search may do. Size changes only these amounts, and no rule."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sbmcd.model.evidence import Observations

LARGE = 3_000_000
"""From this much work on, a graph is searched in pieces and with fewer candidates."""
SWEEPS = 7
_HUGE = 200_000_000
_SWEEP_WORK = 12_000_000


@dataclass(frozen=True)
class Budget:
    searches: int
    sweeps: int
    """Of node moves, for each candidate. The chosen one gets `SWEEPS` more."""
    step: float
    """The ratio of one resolution to the next."""
    clusters: int
    """The most that k-means looks for, and so the number of eigenvectors."""
    in_pieces: bool
    in_turn: bool = False
    """Whether the searches run one at a time, on all threads, since each copies the graph."""

    @classmethod
    def of(cls, observed: Observations, brief: bool = False) -> Self:
        """A unit of work is an arc or a count. A node costs as much as 30.

        A `brief` search, which only checks an earlier answer, tries fewer resolutions.
        """
        work = observed.edges.graph.links.nnz + 30 * len(observed)
        large, huge = work > LARGE, work > _HUGE
        work += len(observed.counts.arrays[1]) if observed.counts else 0
        work += observed.measurements.values.size // 8 if observed.measurements else 0
        sweeps = int(np.clip(_SWEEP_WORK // work, 0, SWEEPS))
        if large:
            return cls(3 - brief, sweeps, 3.0, 24, True, huge)
        return cls(6, sweeps // (1 + brief), 2.0 if brief else 2**0.5, 40, False)
