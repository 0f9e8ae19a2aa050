"""Hands each feature column to the likelihood of its kind."""

import numpy as np
from scipy import sparse

from sbmcd.cluster.spectral import leading_axes
from sbmcd.compute.threads import by_rows, in_chunks
from sbmcd.core.graph import Features, Matrix
from sbmcd.model.counts import Counts
from sbmcd.model.edges import Edges
from sbmcd.model.evidence import Observations
from sbmcd.model.measurements import Measurements
from sbmcd.model.opposition import Opposition
from sbmcd.preprocess.components import most_components
from sbmcd.preprocess.preparation import Prepared
from sbmcd.preprocess.sampling import sample_of
from sbmcd.preprocess.scaling import Scaling


def observe(prepared: Prepared) -> Observations:
    graph, scaling = prepared.graph, prepared.scaling
    edges = Edges.of(graph.adjacency, graph.directed)
    opposition = Opposition.of(graph.negative, graph.directed)
    if scaling is None or graph.features is None:
        return Observations(edges, opposition=opposition)
    return Observations(
        edges,
        _counts(prepared, graph.features, scaling) if scaling.is_count.any() else None,
        None if scaling.is_count.all() else _measurements(prepared, graph.features, scaling),
        opposition,
    )


def _counts(prepared: Prepared, features: Features, scaling: Scaling) -> Counts | None:
    """asinh keeps one word that is repeated from counting as many.

    Each side of a two-mode graph has multinomials of its own, so parting the sides gains nothing.
    """
    described, second = prepared.described, prepared.graph.second[:, None]
    columns, matrix = np.flatnonzero(scaling.is_count), features.matrix

    def rows(at: slice) -> sparse.csr_array:
        return sparse.csr_array(matrix[at][:, columns], dtype=np.float64)

    counts = sparse.vstack(in_chunks(rows, matrix.shape[0], 64), "csr")
    if features.gaps is not None:
        counts -= counts * features.gaps[:, columns]
    relative = np.maximum(counts.data, 0) / scaling.units[columns][counts.indices]
    counts.data = np.arcsinh(relative) / np.arcsinh(1)
    # One more count in each row, so that a lone flag has something to be a share of.
    counts = sparse.hstack([counts, sparse.csr_array(described[:, None] * 1.0)], "csr")
    counts.eliminate_zeros()
    multinomials = np.append(features.categorical[columns], -1)
    if prepared.graph.sides:
        counts = sparse.hstack([counts * ~second, counts * second], "csr")
        counts.eliminate_zeros()
        multinomials = np.append(multinomials, multinomials + multinomials.max() + 2)
    return Counts.of(counts.astype(np.float32), multinomials) if counts.nnz else None


def _measurements(prepared: Prepared, features: Features, scaling: Scaling) -> Measurements:
    """Of many columns, the leading components. Only a blank row is then a gap."""
    columns, nodes = np.flatnonzero(~scaling.is_count), prepared.graph.nodes
    rng, most = np.random.default_rng(0), most_components(nodes)

    def measured(rows: Matrix) -> np.ndarray:
        return rows[:, columns].toarray() if sparse.issparse(rows) else rows[:, columns]

    if len(columns) <= most:
        gaps = None if features.gaps is None else features.gaps[:, columns].toarray()
        return Measurements.of(_dequantised(measured(prepared.values[:]), rng), gaps)
    values = prepared.components
    if scaling.is_count.any():
        sample = measured(sample_of(prepared.values))
        axes = leading_axes(sample, sample.mean(axis=0), most, rng)
        values = by_rows(lambda at: measured(prepared.values[at]) @ axes, nodes, axes.shape[1])
    gaps = np.broadcast_to(~prepared.described[:, None], values.shape)
    if prepared.graph.sides:
        second = prepared.graph.second[:, None]
        values, gaps = np.hstack([values, values]), np.hstack([gaps | second, gaps | ~second])
        values, gaps = (each[:, ~gaps.all(axis=0)] for each in (values, gaps))
    return Measurements.of(values, gaps)


def _dequantised(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spreads each value over the usual step between its column's values.

    Otherwise the nodes that share a year or a rating would be a cluster without any variance.
    """
    steps = [np.diff(np.unique(column)) for column in sample_of(values).T]
    widths = np.array([np.median(each) if len(each) else 0 for each in steps], np.float32)
    return values + widths * rng.random(values.shape, np.float32)
