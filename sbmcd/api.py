"""The Python API's functions: reading, scoring and generating."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.config.generate import GenerateOptions
from sbmcd.config.keywords import from_keywords
from sbmcd.config.reading import ReadOptions, TruthOptions
from sbmcd.core.graph import Graph
from sbmcd.errors import InputError
from sbmcd.formats.labels import read_labels
from sbmcd.synthetic import planted
from sbmcd.workflows.evaluate import evaluate
from sbmcd.workflows.objects import load_objects

type PathLike = str | os.PathLike[str]
type GraphLike = Any
"""A path, a matrix, a table or list of edges, a graph of NetworkX, igraph, PyG or AnnData."""
type FeaturesLike = Any
"""A path, a matrix, a data frame, a list of those, AnnData, or names of node attributes."""
type CommunitiesLike = Any
"""A path, a label for each node, a mapping from node to label, or a list of node sets."""


@dataclass(frozen=True)
class Planted:
    """A generated graph on the nodes 0 to n - 1, and the communities that were planted in it."""

    adjacency: sparse.csr_array
    features: np.ndarray | None
    labels: np.ndarray
    """One community of each node."""
    communities: list[set[Hashable]]


def read_graph(graph: GraphLike = None, features: FeaturesLike = None, **reading: Any) -> Graph:
    """Read once, to look at or to fit many times. `reading` takes the flags that read a graph."""
    return load_objects(graph, features, from_keywords(ReadOptions, reading)).graph


def read_communities(path: PathLike, column: str | None = None) -> list[set[Hashable]]:
    """The ids of each community in any file that `sbmcd eval` reads, in the order of its name."""
    found = read_labels(os.fspath(path), column)
    return node_sets(found.ids.to_pylist(), found.matrix)


def score(
    found: CommunitiesLike,
    truth: CommunitiesLike = None,
    *,
    graph: GraphLike = None,
    level: int | None = None,
    overlap: bool = False,
    labelled_only: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """What `sbmcd eval --json` prints. Bare labels are of the graph's nodes, else of 0, 1, 2...

    `reading` takes the flags that read the graph and the truth, such as `truth_column="team"`.
    """
    if truth is None and graph is None:
        raise InputError("Nothing to score against. Give truth, graph or both.")
    about_truth = {item.name: reading.pop(item.name, None) for item in fields(TruthOptions)}
    layout, options = from_keywords(TruthOptions, about_truth), from_keywords(ReadOptions, reading)
    return evaluate(found, truth, graph, layout, options, level, overlap, labelled_only)


def generate(**options: Any) -> Planted:
    """`options` takes the flags of `sbmcd generate`, such as `k=8, nodes=1000, mixing=0.2`."""
    graph, members = planted.generate(from_keywords(GenerateOptions, options))
    features = graph.features.matrix if graph.features else None
    communities = node_sets(range(graph.nodes), members.matrix)
    return Planted(graph.adjacency, features, members.labels, communities)


def node_sets(nodes: Sequence[Hashable], members: sparse.csr_array) -> list[set[Hashable]]:
    """The nodes of each column of a nodes x communities matrix."""
    columns = members.tocsc()
    rows = np.split(columns.indices, columns.indptr[1:-1])
    return [{nodes[row] for row in community} for community in rows]
