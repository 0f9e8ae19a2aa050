"""Edges in arrays: an adjacency matrix, a list of numbered ends, or `edge_index`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.graph import Matrix
from sbmcd.formats import annotated
from sbmcd.formats.graphs.adjacency import matrix_edges
from sbmcd.formats.graphs.incidence import incidence_edges, is_incidence
from sbmcd.formats.graphs.two_mode import between_columns
from sbmcd.formats.graphs.weights import refuse_weight
from sbmcd.formats.matrices import open_archive, read_matrix, refuse_values, stored
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import shown


def read_matrix_edges(source: Source, options: ReadOptions) -> EdgeList:
    """An adjacency or incidence matrix, or a dense list of edges: E x 2, 2 x E, or E x 3."""
    source = annotated.loaded(source)
    if source.format == "npz" and (indexed := _read_edge_index(source, options)):
        return indexed
    if source.format != "h5ad":
        refuse_weight(source, options)
    matrix = _sound(source, read_matrix(source, "edges", options.weight))
    rows, columns = matrix.shape
    if rows == columns:
        ids = annotated.ids_of(source) if source.format == "h5ad" else None
        return matrix_edges(source, matrix, options, ids)
    listed = matrix.T if rows == 2 else matrix
    if sparse.issparse(matrix) or listed.shape[1] not in (2, 3) or (listed[:, :2] % 1).any():
        if is_incidence(matrix, options):
            return incidence_edges(source, matrix, options)
        raise source.error(
            f"an adjacency matrix is square, but this one is {rows:,} x {columns:,}. "
            "If it holds features, give it to --features. If its rows and columns are two kinds "
            "of node, give --two-mode."
        )
    return _between_numbers(source, listed, listed[:, 2] if listed.shape[1] == 3 else None, options)


def _sound(source: Source, matrix: Matrix) -> Matrix:
    bad = ~np.isfinite(stored(matrix))
    refuse_values(source, matrix, bad, "is not a finite number. Correct it.")
    return matrix


def _between_numbers(
    source: Source, ends: np.ndarray, weights: np.ndarray | None, options: ReadOptions
) -> EdgeList:
    refuse_values(source, ends[:, :2], ends[:, :2] < 0, "is not a node's number. Correct it.")
    weights = None if weights is None or options.unweighted else weights.astype(float)
    kind = "edges" if weights is None else "weighted edges"
    source.note(f"read as a list of {kind} between numbered nodes.")
    sources, targets = (pa.array(ends[:, side].astype(np.uint64)) for side in (0, 1))
    edges = EdgeList.from_ends(sources, targets, weights, bool(options.directed))
    return between_columns(edges) if options.two_mode else edges


def _read_edge_index(source: Source, options: ReadOptions) -> EdgeList | None:
    """The arrays of PyTorch Geometric, if the archive has its edges so."""
    with source.parsing("a matrix (.npz)"):
        archive = open_archive(source)
        if "edge_index" not in archive or any(name.startswith("adj") for name in archive):
            return None
        ends = _sound(source, archive["edge_index"])
        ends = ends.T if len(ends) == 2 else ends
        if ends.shape[1:] not in ((2,), (3,)) or not len(ends) or (ends[:, :2] % 1).any():
            raise source.error("expected edge_index to be two rows of node numbers. Correct it.")
        name = weights_name(source, archive.files, options)
        weights = ends[:, 2] if ends.shape[1] == 3 else None
        if name is not None:
            weights = _sound(source, one_for_each(source, archive[name], name, len(ends)))[:, 0]
    if weights is not None and not (options.directed or options.two_mode):
        # It lists an undirected edge both ways.
        there, back = np.lexsort((weights, *ends.T[:2])), np.lexsort((weights, *ends.T[1::-1]))
        if (ends[there, :2] == ends[back, 1::-1]).all() and (weights[there] == weights[back]).all():
            once = ends[:, 0] <= ends[:, 1]
            ends, weights = ends[once], weights[once]
    return _between_numbers(source, ends, weights, options)


def weights_name(source: Source, names: Sequence[str], options: ReadOptions) -> str | None:
    """Which of PyTorch Geometric's arrays holds the weights, if any."""
    if options.weight is not None and options.weight not in names:
        raise source.error(
            f"there is no array '{options.weight}' for --weight. Choose from: {shown(names, 40)}."
        )
    usual = (options.weight, "edge_weight", "edge_weights", "weight", "weights")
    name = None if options.unweighted else next((name for name in usual if name in names), None)
    if name is None and not options.unweighted and "edge_attr" in names:
        source.note("edge_attr is not used (--weight could name it).")
    return name


def one_for_each(source: Source, weights: np.ndarray, name: str, count: int) -> np.ndarray:
    """The weights of `count` edges, as a column."""
    if weights.shape not in ((count,), (count, 1)):
        raise source.error(
            f"{name} has the shape {weights.shape}, not one number for each of {count:,} edges. "
            "Name other weights with --weight, or give --unweighted."
        )
    return weights.reshape(count, 1)
