"""What happened between an earlier answer and a later one that keeps its numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from sbmcd.core.guide import Earlier
from sbmcd.core.membership import Membership, one_hot

_SHARE = 0.1
"""Of an ended community's nodes, from which another is said to have taken them."""


@dataclass(frozen=True)
class Changes:
    """By each node's strongest community."""

    before: np.ndarray
    after: np.ndarray
    present: np.ndarray
    """Marks the nodes that both answers list."""
    gone: Membership
    flows: sparse.csr_array
    """Earlier numbers x later ones: how many nodes went from each to each."""

    @classmethod
    def between(cls, earlier: Earlier, later: Membership) -> Self:
        before, after = earlier.communities.labels, later.labels
        width = max(earlier.communities.matrix.shape[1], later.matrix.shape[1])
        flows = one_hot(before, width).T.tocsr() @ one_hot(after, width)
        return cls(before, after, earlier.present, earlier.gone, flows.sorted_indices())

    @property
    def moved(self) -> np.ndarray:
        return self.present & (self.before != self.after)

    def events(self) -> dict[str, list[Any]]:
        """A community splits into those that are mostly made of its nodes, and is merged from
        those that mostly went into it. A new number that neither explains was born."""
        flows, width = self.flows.tocoo(), self.flows.shape[0]
        old, new = (
            np.bincount(each + 1, None, width + 1)[1:] for each in (self.before, self.after)
        )
        made_of, went = (2 * flows.data > each for each in (new[flows.col], old[flows.row]))
        own = flows.row == flows.col
        splits = _lists(flows.row, flows.col, made_of | own, 2)
        merges = _lists(flows.col, flows.row, went | own, 2)
        takers = _lists(flows.row, flows.col, flows.data >= _SHARE * old[flows.row], 1)
        existed = old + np.bincount(self.gone.labels + 1, None, width + 1)[1:] > 0
        parts = {part for parts in splits.values() for part in parts} | {*merges}
        return {
            "born": [c for c in np.flatnonzero(~existed & (new > 0)).tolist() if c not in parts],
            "ended": [
                {"community": c, "went_to": takers.get(c, [])}
                for c in np.flatnonzero(existed & (new == 0)).tolist()
            ],
            "split": [{"community": c, "into": parts} for c, parts in splits.items()],
            "merged": [{"community": c, "from": parts} for c, parts in merges.items()],
        }

    def plain(self) -> dict[str, Any]:
        present, moved = int(self.present.sum()), int(self.moved.sum())
        nodes = {"kept": present - moved, "moved": moved, "new_nodes": len(self.after) - present}
        return nodes | {"gone_nodes": len(self.gone.ids)} | self.events()


def _lists(
    keys: np.ndarray, values: np.ndarray, kept: np.ndarray, fewest: int
) -> dict[int, list[int]]:
    lists: dict[int, list[int]] = {}
    for key, value in sorted(zip(keys[kept].tolist(), values[kept].tolist(), strict=True)):
        lists.setdefault(key, []).append(value)
    return {key: each for key, each in lists.items() if len(each) >= fewest}
