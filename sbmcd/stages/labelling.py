"""From soft memberships over the network's columns to each node's communities."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.compute.threads import by_rows
from sbmcd.config.fit import Settings
from sbmcd.core.assignment import Assignment
from sbmcd.core.guide import Known
from sbmcd.core.membership import entry_rows, one_hot
from sbmcd.model.affiliation import Joins
from sbmcd.model.columns import unfold
from sbmcd.model.format_1_overlap import further_memberships
from sbmcd.model.mean_field import probabilities
from sbmcd.preprocess.preparation import Prepared
from sbmcd.preprocess.sampling import sample_of
from sbmcd.search.cores import find_cores
from sbmcd.stages.affiliation import STRONGEST_FURTHER, Affiliation
from sbmcd.stages.node_sets import NodeSets
from sbmcd.stages.start import Start

_SHARPNESSES = 0.25, 30.0
_PAPER_OVERLAP = 0.5
"""Without a start, a node joins each community that has this share of its top probability."""


@dataclass(frozen=True)
class Beliefs:
    """What the stages before this one make of a graph."""

    prepared: Prepared
    memberships: np.ndarray
    """Nodes x the network's columns."""
    start: Start | None = None
    started: np.ndarray | None = None
    """Each node's community in the start."""
    _joins: dict[bytes, Joins] = field(default_factory=dict, init=False)

    def joins(self, labels: np.ndarray) -> Joins:
        """The further communities that nodes may be in. A fit asks for the same several times."""
        if (key := labels.tobytes()) not in self._joins:
            links, points = self.prepared.links, self.prepared.components
            self._joins[key] = Joins.of(links, labels, len(self.columns), points)
        return self._joins[key]

    @property
    def columns(self) -> np.ndarray:
        return self.start.columns if self.start else np.arange(self.memberships.shape[1])

    @cached_property
    def labels(self) -> np.ndarray:
        """Each node's community, as the start numbers them, or -1."""
        prepared, columns = self.prepared, self.columns
        labels = np.unique(columns, return_index=True)[1][self.memberships.argmax(axis=1)]
        if self.start and self.start.local and self.started is not None:
            near = unfold(self.memberships, columns, prepared.links, self.started)
            labels = np.where(near >= 0, near, labels)
        reached = prepared.graph.linked if self.started is None else self.started >= 0
        return np.where(prepared.described | reached, labels, -1)


@dataclass(frozen=True)
class Labelling:
    order: np.ndarray
    """For each number of the answer, the community that has it, or -1."""
    pinned: np.ndarray | None = None
    """The community that each node of the fit is held in, or -1."""
    cores: NodeSets | None = None
    sharpness: float = 1.0
    """The power of the beliefs that makes them probabilities."""
    affiliation: Affiliation | None = None
    given: NodeSets | None = None
    """The known groups, if they overlap."""

    @classmethod
    def fit(
        cls,
        beliefs: Beliefs,
        settings: Settings,
        rng: np.random.Generator,
        accuracy: float | None = None,
        known: Known | None = None,
    ) -> Self:
        """Numbers the communities from the largest. The mean confidence becomes the `accuracy`."""
        prepared, k = beliefs.prepared, len(beliefs.columns)
        pinned = pins(beliefs.labels, beliefs.started, beliefs.memberships, settings)
        labels = np.where(pinned >= 0, pinned, beliefs.labels)
        stage = cls(np.arange(k), pinned if (pinned >= 0).any() else None)
        if settings.overlap and beliefs.start:
            stage = replace(
                stage,
                cores=_cores(prepared, labels, settings, rng),
                affiliation=Affiliation.fit(beliefs.joins(labels), labels, settings, rng),
                given=NodeSets.of(known.members) if known else None,
            )
        sizes = np.bincount(labels + 1)[1:]
        if settings.overlap:
            sizes = stage._numbered_as_started(beliefs, settings).sizes
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return replace(stage, order=order, sharpness=_sharpness(beliefs, accuracy))

    def apply(self, beliefs: Beliefs, settings: Settings) -> Assignment:
        return self._numbered_as_started(beliefs, settings).reordered(self.order)

    def _numbered_as_started(self, beliefs: Beliefs, settings: Settings) -> Assignment:
        """Any cores come after the start's communities, and have no column."""
        prepared, columns, labels = beliefs.prepared, beliefs.columns, beliefs.labels
        memberships = _sharpened(beliefs.memberships, self.sharpness)
        if self.pinned is not None:
            pinned = np.append(self.pinned, -1)[prepared.known]
            labels = np.where(pinned >= 0, pinned, labels)
        confidence = memberships[np.arange(len(labels)), columns[labels]].astype(np.float64)
        cover = one_hot(labels, len(columns), confidence)
        if settings.overlap:
            further = self._further(beliefs, labels, confidence)
            further.data *= (confidence * (labels >= 0))[entry_rows(further)]
            cover.resize(further.shape)
            cover += further
        columns = np.pad(columns, (0, cover.shape[1] - len(columns)), constant_values=-1)
        graph = prepared.graph
        return Assignment(graph.ids, cover, memberships, columns, sides=graph.sides or ())

    def _further(
        self, beliefs: Beliefs, labels: np.ndarray, confidence: np.ndarray
    ) -> sparse.csr_array:
        """Each node's other memberships, as shares of its first."""
        links, columns = beliefs.prepared.links, beliefs.columns
        if beliefs.start is None:
            shares = beliefs.memberships / np.maximum(confidence, 1e-9)[:, None]
            shares[np.arange(len(labels)), labels] = 0
            held = np.isin(columns, labels) & (labels >= 0)[:, None]
            return sparse.csr_array(np.minimum(shares, 1) * (held & (shares >= _PAPER_OVERLAP)))
        prepared, k = beliefs.prepared, len(columns)
        if self.affiliation is None:
            further = further_memberships(links, labels, k)
        else:
            further = self.affiliation.apply(beliefs.joins(labels))
        if self.given:
            (given := self.given.among(prepared.known)).resize(further.shape)
            further = further.maximum(STRONGEST_FURTHER * (given > one_hot(labels, k)))
        if self.cores is None:
            return further
        return sparse.hstack([further, self.cores.strengths(links, prepared.known)], "csr")


def _cores(
    prepared: Prepared, labels: np.ndarray, settings: Settings, rng: np.random.Generator
) -> NodeSets | None:
    """They add to the number of communities, so there are none where the user has set that."""
    k = np.count_nonzero(np.bincount(labels + 1)[1:])
    if settings.k or settings.resolution != 1 or k == 1 or not prepared.graph.edges:
        return None
    cores = find_cores(prepared.links, labels, settings.min_size, rng)
    return NodeSets.of(cores[:, : settings.max_k - k] if settings.max_k else cores)


def _sharpened(memberships: np.ndarray, power: float) -> np.ndarray:
    if power == 1:
        return memberships
    return by_rows(lambda at: probabilities(power * np.log(memberships[at])), *memberships.shape)


def _sharpness(beliefs: Beliefs, accuracy: float | None) -> float:
    """By bisection, since confidence rises with the power."""
    if accuracy is None:
        return 1.0
    logs = np.log(beliefs.memberships[sample_of(np.flatnonzero(beliefs.labels >= 0))])
    low, high = _SHARPNESSES
    for _ in range(8):
        power = (low * high) ** 0.5
        too_sure = probabilities(power * logs).max(axis=1).mean() > accuracy
        low, high = (low, power) if too_sure else (power, high)
    return power


def pins(
    labels: np.ndarray, start: np.ndarray | None, memberships: np.ndarray, settings: Settings
) -> np.ndarray:
    """The community that each node must be held in for the k and --min-size asked, or -1.

    A community that is too small gets back the nodes that it started with. Without a start it
    gets its likeliest node. If k is inferred, a community may vanish.
    """
    pinned, asked = np.full(len(labels), -1), settings.k or 0
    if start is not None and settings.resolution != 1:
        asked = start.max() + 1
    while True:
        held = np.where(pinned >= 0, pinned, labels)
        sizes = np.bincount(held[held >= 0], minlength=asked)
        least: np.ndarray | int = settings.min_size
        if start is not None:  # A known group may be smaller.
            least = np.minimum(np.bincount(start + 1)[1 : len(sizes) + 1], least)
        short = (sizes < least) & ((sizes > 0) | bool(asked))
        if not short.any():
            return pinned
        if start is not None:
            pinned = np.where(np.isin(start, np.flatnonzero(short)), start, pinned)
        else:
            free = (pinned < 0) & (labels >= 0)
            pinned[np.where(free, memberships[:, short.argmax()], -1).argmax()] = short.argmax()
