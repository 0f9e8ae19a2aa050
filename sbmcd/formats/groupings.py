"""Communities that are given as Python objects: labels, mappings or sets of nodes."""

import os
from collections.abc import Hashable, Sequence, Set
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.core.ids import canonical
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.labels import read_labels
from sbmcd.formats.objects import is_path

_NO_LABEL = ("-1", "-1.0", "None", "nan", "<NA>")


def is_bare(value: Any) -> bool:
    """Whether this is a run of labels that does not say whose they are."""
    if is_path(value) or hasattr(value, "items") or not hasattr(value, "__len__"):
        return False
    return not any(isinstance(item, Set | list) for item in value)


def as_membership(
    value: Any, nodes: Sequence[Hashable] | None = None, column: str | None = None
) -> Membership:
    """`nodes` is whose bare labels are; by default those of 0, 1, 2... `column` is for a path."""
    if is_path(value):
        return read_labels(os.fspath(value), column)
    if not hasattr(value, "__len__") or getattr(value, "ndim", 1) != 1 or not len(value):
        raise InputError(
            f"This {type(value).__name__} holds no communities. Give a path, a label for each "
            "node, a mapping from node to label, or a list of sets of nodes."
        )
    if hasattr(value, "items"):
        pairs = list(value.items())
    elif is_bare(value):
        nodes = range(len(value)) if nodes is None else nodes
        if len(nodes) != len(value):
            raise InputError(f"There are {len(value):,} labels for {len(nodes):,} nodes.")
        pairs = list(zip(nodes, value.tolist() if hasattr(value, "tolist") else value, strict=True))
    else:
        pairs = [(node, label) for label, members in enumerate(value) for node in members]
        pairs += [(node, None) for node in nodes or ()]

    ids, rows = canonical(pa.array([str(node) for node, _ in pairs], pa.string()))
    labels = np.array([str(label) for _, label in pairs])
    placed = ~np.isin(labels, _NO_LABEL)
    names, columns = np.unique(labels[placed], return_inverse=True)
    entries = np.ones(len(columns)), (rows[placed], columns)
    return Membership(ids, sparse.csr_array(entries, (len(ids), len(names))).sign())
