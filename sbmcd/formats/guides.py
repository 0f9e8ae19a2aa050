"""Joins known labels and earlier answers to the nodes of a graph."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from sbmcd.core.graph import Graph
from sbmcd.core.guide import Earlier, Known
from sbmcd.core.ids import lookalikes, positions
from sbmcd.core.membership import Membership, one_hot
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.formats.labels import Listing
from sbmcd.formats.sides import spelt_like
from sbmcd.formats.source import Source
from sbmcd.stages.model import Model


def as_known(listing: Listing, graph: Graph, overlap: bool, source: Source) -> Known:
    if set(pc.unique(listing.labels).to_pylist()) - {""} in ({"-1", "1"}, {"-1.0", "1.0"}):
        raise source.error("-1 means no label. If it is a group here, give it another name.")
    labelled, names = listing.by_name()
    places = _places(labelled, graph, source, "Give --known the ids of the graph.")
    members = one_hot(places, len(labelled.ids)) @ labelled.matrix.sign()
    if not (used := members.sum(axis=0) > 0).any():
        raise source.error("no node of this graph has a label. Give each known node its group.")
    counts = np.diff(members.indptr)
    if counts.max() > 1 and not overlap:
        raise source.error(
            f"'{graph.names[int(counts.argmax())]}' has two labels. Keep one, or give --overlap."
        )
    if twins := lookalikes(names := names.filter(used)):
        raise source.error(f"'{twins[0]}' and '{twins[1]}' may be one group. Spell them alike.")
    if strangers := len(labelled.ids) - np.count_nonzero(places >= 0):
        example = plain(labelled.ids)[int(np.isin(np.arange(len(labelled.ids)), places).argmin())]
        source.note(f"ids that the graph lacks, such as '{example}': {strangers:,}.")
    source.note(f"known nodes: {np.count_nonzero(counts):,}; groups: {len(names):,}.")
    return Known(members[:, used], tuple(names.to_pylist()))


def as_earlier(
    earlier: Membership, graph: Graph, updated: bool, source: Source, flag: str
) -> Earlier:
    places = _places(earlier, graph, source, f"Give {flag} an earlier answer for the same nodes.")
    gone = ~np.isin(np.arange(len(earlier.ids)), places)
    return Earlier(
        Membership(graph.ids, one_hot(places, len(earlier.ids)) @ earlier.matrix),
        places >= 0,
        Membership(earlier.ids.filter(gone), earlier.matrix[gone], sides=earlier.sides),
        updated,
    )


def answer_of(model: Model, predicted: Callable[[Model], Membership]) -> Membership:
    """A model of format 1 lacks its answer, which must be `predicted`."""
    if model.answer is None:
        found = predicted(model)
        labels = np.append(found.labels, -1)[positions(model.ids, found.ids)]
    else:
        labels = model.answer
    return Membership(model.ids, one_hot(labels), sides=model.sides or ())


def _places(given: Membership, graph: Graph, source: Source, remedy: str) -> np.ndarray:
    """Where each node of the graph is among those given, or -1."""
    places = positions(graph.ids, spelt_like(given, graph.ids, graph.sides, source.observer))
    if (places < 0).all():
        raise InputError(
            f"{source.name}: none of its ids, such as '{plain(given.ids)[0]}', is a node of this "
            f"graph, such as '{graph.names[0]}'. {remedy}"
        )
    return places
