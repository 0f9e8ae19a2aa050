"""PyTorch Geometric's `Data`, told by what it can do, so that torch is not imported."""

from typing import Any

import numpy as np
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.formats.graphs.arrays import one_for_each, weights_name
from sbmcd.formats.objects import as_numbers
from sbmcd.formats.source import Source


def is_geometric(value: Any) -> bool:
    return hasattr(type(value), "edge_stores")


def geometric_adjacency(data: Any, options: ReadOptions, source: Source) -> sparse.csr_array:
    """The arcs in `edge_index`, `adj_t` or `adj`, with their weights."""
    if hasattr(type(data), "edge_types"):
        raise source.error(
            "HeteroData has several kinds of node or edge. "
            "Give its to_homogeneous(), or a Data of the edges of one kind."
        )
    name = weights_name(source, data.keys(), options)
    ends, weights = _arcs(data, source)
    if (
        name
        and "edge" not in name
        and "edge_index" not in data
        and len(data[name]) == data.num_nodes
    ):
        raise source.error(  # ToSparseTensor took it for the nodes', and left it in its old order.
            f"{name} may be of the nodes or of the edges. If it is of the edges, rename it "
            "edge_weight before ToSparseTensor; else give unweighted=True."
        )
    if name is not None:
        weights = as_numbers(data[name], "graph")
    if weights is None or options.unweighted:
        weights = np.ones(ends.shape[-1], bool)
    weights = one_for_each(source, weights, name or "the adjacency", ends.shape[-1])[:, 0]
    try:
        return sparse.csr_array((weights, tuple(ends)), (data.num_nodes, data.num_nodes))
    except (TypeError, ValueError) as fault:
        raise source.error(f"edge_index does not fit its nodes ({fault}).") from fault


def _arcs(data: Any, source: Source) -> tuple[np.ndarray, np.ndarray | None]:
    """The ends, in the order of the edges' attributes, and the weights that an adjacency has."""
    if "edge_index" in data:
        return as_numbers(data.edge_index, "graph"), None
    for name, way in (("adj_t", -1), ("adj", 1)):
        if name in data:
            arcs = sparse.coo_array(as_numbers(data[name], "graph"))
            return np.array(arcs.coords[::way]), arcs.data
    if others := [name for name in data.to_dict() if "edge" in name or name in ("src", "face")]:
        raise source.error(f"it has {others[0]} but no edge_index. Put its edges there.")
    return np.empty((2, 0), int), None
