"""Numbers a fit's communities like those of an earlier one."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from sbmcd.core.graph import Graph
from sbmcd.core.ids import positions
from sbmcd.core.membership import Membership, one_hot
from sbmcd.core.observer import SILENT, Observer
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.formats.groupings import as_listing, is_bare
from sbmcd.formats.labels import read_earlier, under_own_numbers
from sbmcd.formats.objects import is_path
from sbmcd.formats.sides import spelt_like
from sbmcd.formats.source import Source
from sbmcd.metrics.succession import successors
from sbmcd.stages.model import Result


def load_earlier(
    given: Any, graph: Graph, observer: Observer = SILENT, nodes: Sequence[Hashable] | None = None
) -> Membership:
    """The communities in a file or an object, as far as they hold this graph's nodes.

    `nodes` is whose bare labels are.
    """
    if is_path(given):
        earlier = read_earlier(path := os.fspath(given), observer)
    else:
        listing = as_listing(given, nodes if is_bare(given) else None)
        earlier = under_own_numbers(listing, Source(path := "match"))
    place = positions(graph.ids, spelt_like(earlier, graph.ids, graph.sides, observer))
    if (place < 0).all():
        raise InputError(
            f"{path}: none of its ids, such as '{plain(earlier.ids)[0]}', is a node of this graph, "
            f"such as '{graph.names[0]}'. Give --match an earlier answer for the same nodes."
        )
    return Membership(graph.ids, one_hot(place, len(earlier.ids)) @ earlier.matrix)


def renumber_like(earlier: Membership, result: Result, observer: Observer = SILENT) -> Result:
    """The same communities, in the result and in its model, under the earlier numbers."""
    order = successors(earlier.matrix, result.membership.matrix)
    kept = np.count_nonzero(order[: len(earlier.sizes)] >= 0)
    observer.note(
        f"Communities that keep an earlier number: {kept:,}; "
        f"with a new one: {len(order) - len(earlier.sizes):,}."
    )
    return result.reordered(order)
