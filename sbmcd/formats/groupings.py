"""Communities that are given as Python objects: labels, mappings or sets of nodes."""

import os
from collections.abc import Hashable, Sequence, Set
from typing import Any

import pyarrow as pa

from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.labels import Listing, read_labels
from sbmcd.formats.objects import is_path

_NO_LABEL = ("None", "nan", "<NA>")


def is_bare(value: Any) -> bool:
    """Whether this is a run of labels that does not say whose they are."""
    if is_path(value) or hasattr(value, "items") or not hasattr(value, "__len__"):
        return False
    return not any(isinstance(item, Set | list) for item in value)


def as_membership(value: Any, nodes: Sequence[Hashable] | None = None) -> Membership:
    """`nodes` is whose bare labels are; by default those of 0, 1, 2..."""
    if is_path(value):
        return read_labels(os.fspath(value))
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

    ids = pa.array([str(node) for node, _ in pairs], pa.string())
    labels = ["" if str(label) in _NO_LABEL else str(label) for _, label in pairs]
    return Listing(ids, pa.array(labels, pa.string())).by_name()[0]
