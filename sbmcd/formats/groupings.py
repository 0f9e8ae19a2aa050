"""Communities that are given as Python objects: labels, mappings or sets of nodes."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from typing import Any

import pyarrow as pa

from sbmcd.core.sides import SideNode
from sbmcd.errors import InputError
from sbmcd.formats.labels import Listing
from sbmcd.formats.objects import is_path
from sbmcd.formats.sides import by_column

_NO_LABEL = ("None", "nan", "<NA>")


def as_plain(value: Any) -> Any:
    """An iterator or an array's items as a list, so that they can be looked at twice."""
    if isinstance(value, Iterator):
        return list(value)
    if hasattr(type(value), "recalculate_modularity"):  # igraph's clustering, which has no names
        return value.membership
    vector = getattr(value, "ndim", 1) == 1 and not hasattr(value, "items")
    return value.tolist() if vector and hasattr(value, "tolist") else value


def is_bare(value: Any) -> bool:
    """Whether this is a run of labels that does not say whose they are."""
    if is_path(value) or hasattr(value, "items") or not hasattr(value, "__len__"):
        return False
    return not any(map(_is_group, value))


def as_listing(value: Any, nodes: Sequence[Hashable] | None = None) -> Listing:
    """From labels, a mapping from node to label, or groups of nodes, which are numbered from 0.

    `nodes` is whose bare labels are; by default those of 0, 1, 2...
    """
    value = as_plain(value)
    if not hasattr(value, "__len__") or len(getattr(value, "shape", "1")) != 1 or not len(value):
        raise InputError(
            f"This {type(value).__name__} holds no communities. Give a path, a label for each "
            "node, a mapping from node to label, or a list of sets of nodes."
        )
    if hasattr(value, "items"):
        pairs = [(node, as_plain(label)) for node, label in value.items()]
        if any(_is_group(label) for _, label in pairs):
            raise InputError(
                "A mapping gives each node one label, but this one holds collections. "
                "Give a list with a set of nodes for each community."
            )
    elif is_bare(value):
        nodes = range(len(value)) if nodes is None else nodes
        if len(nodes) != len(value):
            raise InputError(f"There are {len(value):,} labels for {len(nodes):,} nodes.")
        pairs = list(zip(nodes, value, strict=True))
    else:
        pairs = [(node, label) for label, group in enumerate(_groups(value)) for node in group]
        pairs += [(node, None) for node in nodes or ()]

    sided = bool(pairs) and all(isinstance(node, SideNode) for node, _ in pairs)
    ids = pa.array([str(node.id if sided else node) for node, _ in pairs], pa.string())
    sides: tuple[str, ...] = ()
    if sided:
        ids, sides = by_column(ids, pa.array([node.side for node, _ in pairs]))
    labels = ["" if str(label) in _NO_LABEL else str(label) for _, label in pairs]
    return Listing(ids, pa.array(labels, pa.string()), sides=sides)


def _is_group(item: Any) -> bool:
    iterable = isinstance(item, Iterable) and not isinstance(item, str | bytes)
    return iterable and getattr(item, "ndim", 1) > 0


def _groups(value: Iterable[Any]) -> list[list[Any]]:
    """Refuses what only has the shape of groups: rows of node and label, or of memberships."""
    items = list(value)
    if not all(map(_is_group, items)):
        raise InputError("This list mixes labels with sets of nodes. Give one or the other.")
    groups = [list(item.tolist() if hasattr(item, "tolist") else item) for item in items]
    if any(isinstance(item, Set) for item in items):
        return groups
    if len(groups) > 2 and all(len(group) == 2 for group in groups):
        firsts, seconds = ({str(group[side]) for group in groups} for side in (0, 1))
        if len(seconds) < len(firsts) == len(groups):
            raise InputError(
                "These pairs may be nodes with their labels, or communities of two. "
                "Give a dict, or a list of sets."
            )
    for group in groups:
        odd = (isinstance(n, bool) or (isinstance(n, float) and n % 1) for n in group)
        if any(odd) or len(set(map(str, group))) < len(group) > 2:
            raise InputError(
                f"{group[:5]} looks like a row of memberships, not a community's nodes. "
                "Give a label for each node, or a list of sets of nodes."
            )
    return groups
