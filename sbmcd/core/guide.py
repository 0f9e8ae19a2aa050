"""What the user already knows of a graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sbmcd.core.membership import Membership, strongest


@dataclass(frozen=True)
class Known:
    members: sparse.csr_array
    """Nodes x groups."""
    names: tuple[str, ...]

    @cached_property
    def groups(self) -> np.ndarray:
        """Each node's group, or -1. Of several it is the smallest, so that none is left empty."""
        return strongest(self.members @ sparse.diags_array(1 / self.members.sum(axis=0)))


@dataclass(frozen=True)
class Earlier:
    """An earlier answer, under its own numbers."""

    communities: Membership
    """Of this graph's nodes."""
    present: np.ndarray
    """Marks those that it lists."""
    gone: Membership
    """Of its nodes that this graph lacks."""
    updated: bool
    """Whether a fit starts from it. If not, it gives only the numbers."""


@dataclass(frozen=True)
class Guide:
    known: Known | None = None
    earlier: Earlier | None = None

    @property
    def start(self) -> np.ndarray | None:
        """The labels that an update starts from."""
        return self.earlier.communities.labels if self.earlier and self.earlier.updated else None


UNGUIDED = Guide()
