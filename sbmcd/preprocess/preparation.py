"""The first stage: from a graph as it was read to what the other stages work on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sbmcd.catalog import LOSSES
from sbmcd.compute.products import single
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.config.fit import Settings
from sbmcd.core.graph import Features, Graph, Matrix, submatrix
from sbmcd.core.ids import positions
from sbmcd.errors import InputError
from sbmcd.preprocess.components import Components
from sbmcd.preprocess.imputation import Imputation
from sbmcd.preprocess.neighbours import neighbour_graph
from sbmcd.preprocess.node_inputs import NodeInputs
from sbmcd.preprocess.sampling import sample_of
from sbmcd.preprocess.scaling import Scaling
from sbmcd.preprocess.weights import Tempering, as_counts, varies


@dataclass(frozen=True)
class Prepared:
    graph: Graph
    adjacency: sparse.csr_array
    """The arcs with tempered weights, or the features' nearest neighbours if there is no edge."""
    known: np.ndarray
    """Each node's place among the nodes of the fit, or -1."""
    components: np.ndarray
    """Nodes x d; d is 0 without features."""
    described: np.ndarray
    """Whether the node has features."""
    informed: np.ndarray
    """Whether it has features, or a path to a node that has."""
    values: Matrix = None
    """The scaled features, the inputs that stand in for them, or None."""
    scaling: Scaling | None = None
    spreads: np.ndarray | None = None
    """Of the components, before they were whitened."""

    @cached_property
    def links(self) -> sparse.csr_array:
        """The arcs without direction."""
        arcs = self.adjacency
        return (arcs + arcs.T).tocsr() if self.graph.directed else arcs

    @cached_property
    def negative(self) -> sparse.csr_array | None:
        """The negative ties' strengths, as counts."""
        ties = self.graph.negative
        return as_counts(ties) if ties is not None and ties.nnz else None

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.links.sum(axis=1)

    def among(self, kept: np.ndarray) -> Self:
        """Of the marked nodes."""
        if kept.all():
            return self
        return replace(
            self,
            graph=self.graph.among(kept),
            adjacency=submatrix(self.adjacency, kept),
            known=self.known[kept],
            components=self.components[kept],
            described=self.described[kept],
            informed=self.informed[kept],
            values=None if self.values is None else self.values[kept],
        )


@dataclass(frozen=True)
class Preparation:
    tempering: Tempering | None
    """None takes the weights as counts, with a mean of 1, as the paper does."""
    ignores_direction: bool = False
    assortative: bool = True
    imputes_blank_rows: bool = True
    """Whether a row of missing cells is treated as a node without a row is."""
    scaling: Scaling | None = None
    components: Components | None = None
    node_inputs: NodeInputs | None = None

    @classmethod
    def fit(cls, graph: Graph, settings: Settings, rng: np.random.Generator) -> Self:
        arcs, general = graph.adjacency, settings.structure == "general"
        # If no node both sends and receives, the degrees would explain the two sides away.
        two_sided = general and graph.directed and not arcs.sum(0) @ arcs.sum(1).astype(bool)
        tempering = Tempering.fit(arcs) if settings.has_start else Tempering()
        stage = cls(
            None if takes_weights_as_counts(settings) else tempering, two_sided, not general
        )
        if graph.features is not None:
            sample = sample_of(graph.features.matrix)
            sample = sample[np.flatnonzero(~sample_of(stage._absent(graph)))]
            scaling = Scaling.fit(sample)
            if components := Components.fit(scaling.apply(sample), scaling.mostly_counts, rng):
                stage = replace(stage, scaling=scaling, components=components)
        if not graph.edges and stage.components is None:
            raise InputError("There is nothing to group by: no edges, and no feature that varies.")
        if settings.node_inputs != "auto":
            stage = replace(stage, node_inputs=NodeInputs.fit(graph, settings.node_inputs, rng))
        return stage

    def apply(self, graph: Graph, known: np.ndarray) -> Prepared:
        if self.ignores_direction:
            negative = None if graph.negative is None else graph.negative + graph.negative.T
            graph = replace(graph, adjacency=graph.symmetric / 2, negative=negative, directed=False)
        if graph.sides and self.assortative:
            graph = graph.oriented
        nobody, nothing = np.zeros(graph.nodes, bool), np.empty((graph.nodes, 0), np.float32)
        prepared = Prepared(graph, self.arcs(graph), known, nothing, nobody, nobody)
        if self.node_inputs:
            return replace(prepared, values=self.node_inputs.apply(graph, known))
        if not (self.scaling and self.components and graph.features):
            return replace(prepared, described=np.full(graph.nodes, graph.features is not None))
        values, reduce = self.scaling.apply(graph.features.matrix), self.components.apply
        spreads, absent = self.components.spreads, self._absent(graph)
        components = by_rows(lambda rows: reduce(values[rows]), graph.nodes, len(spreads))
        if not graph.edges:
            prepared = replace(prepared, adjacency=single(neighbour_graph(components * spreads)))
        imputation = Imputation(graph.symmetric, absent, self.assortative)
        described = ~(absent | _empty_rows(values)) if self.scaling.is_count.all() else ~absent
        return replace(
            prepared,
            components=_about_own_side(imputation.apply(components), graph),
            described=described,
            informed=(described | graph.linked) & ~imputation.unreached,
            values=imputation.apply(values) if isinstance(values, np.ndarray) else values,
            scaling=self.scaling,
            spreads=spreads,
        )

    def reweighted(self, prepared: Prepared) -> Prepared:
        """What `apply` would give, from what it gave under another tempering."""
        graph = prepared.graph
        return (
            replace(prepared, adjacency=self.arcs(graph)) if varies(graph.adjacency) else prepared
        )

    def arcs(self, graph: Graph) -> sparse.csr_array:
        arcs = graph.adjacency
        if self.tempering is None and arcs.nnz:
            return single(arcs / arcs.data.mean())
        return (self.tempering or Tempering()).apply(arcs)

    def _absent(self, graph: Graph) -> np.ndarray:
        """The nodes of which the feature table says nothing."""
        features = graph.features
        if features is None or features.absent is None:
            return np.zeros(graph.nodes, bool)
        if self.imputes_blank_rows:
            return blank_rows(features)
        return positions(graph.ids, features.absent) >= 0


def _about_own_side(components: np.ndarray, graph: Graph) -> np.ndarray:
    """That two kinds of node have different features says nothing of their communities."""
    for side in np.unique(graph.second) if graph.sides else ():
        components[graph.second == side] -= components[graph.second == side].mean(axis=0)
    return components


def takes_weights_as_counts(settings: Settings) -> bool:
    return not (settings.has_start or LOSSES[settings.loss].binary)


def blank_rows(features: Features) -> np.ndarray:
    """The rows of a table in which every cell is missing."""
    numeric = (features.categorical < 0) & ~features.is_word
    gaps = 0 if features.gaps is None else np.diff(features.gaps.indptr)
    return (gaps == numeric.sum()) & (features.matrix[:, ~numeric].sum(axis=1) == 0)


def _empty_rows(values: Matrix) -> np.ndarray:
    rows = values.shape[0]
    return np.concatenate(in_chunks(lambda at: np.diff(values[at].indptr) == 0, rows, 16))
