"""The levels of all nodes, and the ways to make another of them the answer."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.core.membership import renumber
from sbmcd.errors import InputError
from sbmcd.search.hierarchy import MOST_LEVELS, levels_around
from sbmcd.search.nesting import coarsened, crossed
from sbmcd.search.search import Search
from sbmcd.search.splitting import cut_evenly, split


@dataclass(frozen=True)
class Nesting:
    """Of nodes that all have a community."""

    levels: list[np.ndarray]
    """The coarsest first."""
    at: int
    """The answer's place among them."""

    @classmethod
    def around(
        cls, answer: np.ndarray, searches: list[tuple[np.ndarray, Search]], min_size: int
    ) -> Self:
        """`answer` may hold -1, and those nodes are left out. The searches' levels are aligned at
        the answer, and the first search's have the first claim to a place."""
        placed, ups, downs = answer >= 0, 0, 0
        found = [levels_around(each, renumber(answer[own] + 1), min_size) for own, each in searches]
        for coarser, finer in found:
            ups = max(ups, min(len(coarser), MOST_LEVELS - 1 - downs))
            downs = max(downs, min(len(finer), MOST_LEVELS - 1 - ups))

        def proposal(way: int, steps: int) -> np.ndarray:
            labels = answer.copy()
            for (nodes, _), both in zip(searches, found, strict=True):
                for level in both[way][:steps][-1:]:
                    labels[nodes] = labels.max() + 1 + level
            return labels[placed]

        levels = [answer[placed]]
        for steps in range(1, ups + 1):
            levels.insert(0, coarsened(levels[0], proposal(0, steps)))
        for steps in range(1, downs + 1):
            levels.append(crossed(levels[-1], proposal(1, steps)))
        return cls(levels, ups)

    @property
    def answer(self) -> np.ndarray:
        return self.levels[self.at]

    def chosen(self, level: int) -> Self:
        if level > len(self.levels):
            ks = ", ".join(f"{len(np.unique(each)):,}" for each in self.levels)
            raise InputError(f"There is no level {level}. The levels, from 1, have k = {ks}.")
        return replace(self, at=level - 1)

    def capped(
        self, links: sparse.csr_array, min_size: int, max_size: int, rng: np.random.Generator
    ) -> Self:
        """Larger communities go down the levels, and are then split on their own."""
        steps, finer = [self.answer], iter(self.levels[self.at + 1 :])
        while (large := np.bincount(parents := steps[-1])[parents] > max_size).any():
            if (level := next(finer, None)) is not None:
                labels = crossed(parents, np.where(large, level, 0))
            else:
                labels = split(links, parents, large, min_size, rng)
                labels = cut_evenly(links, parents, labels, max_size)
            steps += [labels] if labels.max() > parents.max() else []
        return self._continued(steps[1:])

    def divided(
        self, links: sparse.csr_array, chosen: np.ndarray, min_size: int, rng: np.random.Generator
    ) -> Self:
        """The marked community gives way to its parts, if it has any."""
        parents = self.answer
        for level in self.levels[self.at + 1 :]:
            if (labels := crossed(parents, np.where(chosen, level, 0))).max() > parents.max():
                return self._continued([labels])
        labels = split(links, parents, chosen, min_size, rng)
        return self._continued([labels] if labels.max() > parents.max() else [])

    def _continued(self, steps: list[np.ndarray]) -> Self:
        """The last of these further levels is the answer."""
        levels = [*self.levels[: self.at + 1], *steps]
        at = len(levels) - 1
        for level in self.levels[self.at + 1 :]:
            labels = crossed(levels[-1], level)
            levels += [labels] if labels.max() > levels[-1].max() else []
        return type(self)(levels[: max(MOST_LEVELS, at + 1)], at)
