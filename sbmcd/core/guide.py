"""What the user already knows of a graph."""

from dataclasses import dataclass

import numpy as np

from sbmcd.core.membership import Membership


@dataclass(frozen=True)
class Known:
    groups: np.ndarray
    """Each node's place among the names, or -1."""
    names: tuple[str, ...]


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


UNGUIDED = Guide()
