"""Loads what the user knows of a graph: some nodes' groups, and an earlier answer."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from sbmcd.config.fit import Settings
from sbmcd.config.reading import Layout
from sbmcd.core.graph import Graph
from sbmcd.core.guide import Earlier, Guide, Known
from sbmcd.core.ids import as_integers, lookalikes, positions
from sbmcd.core.membership import Membership, one_hot
from sbmcd.core.observer import Observer
from sbmcd.core.sides import plain
from sbmcd.errors import InputError
from sbmcd.formats.groupings import as_listing, is_bare
from sbmcd.formats.labels import read_known, read_listing, under_own_numbers
from sbmcd.formats.model import holds_model, model_in
from sbmcd.formats.objects import is_path
from sbmcd.formats.sides import spelt_like
from sbmcd.formats.source import Source, open_source
from sbmcd.stages.model import Model


def load_guide(
    graph: Graph,
    settings: Settings,
    predicted: Callable[[Model], Membership],
    observer: Observer,
    known: Any = None,
    match: Any = None,
    update: Any = None,
    nodes: Sequence[Hashable] = (),
) -> Guide:
    """Each is a path or an object, and `nodes` is whose bare labels are.

    A model of format 1 lacks its answer, which must be `predicted`.
    """
    if match is not None and update is not None:
        raise InputError("--update keeps the numbers too. Give it or --match.")
    old, updated = (match, False) if update is None else (update, True)
    guide = Guide(
        None if known is None else _known(known, graph, settings.overlap, observer, nodes),
        None if old is None else _earlier(old, graph, updated, predicted, observer, nodes),
    )
    _check(guide, settings)
    return guide


def _check(guide: Guide, settings: Settings) -> None:
    if known := guide.known:
        settings.require_start("--known")
        for flag, most in ("--k", settings.k), ("--max-k", settings.max_k):
            if most and most < len(known.names):
                raise InputError(f"--known has {len(known.names):,} groups. Raise {flag}.")
    if (old := guide.start) is not None:
        settings.require_start("--update")
        k = len(np.unique(old[old >= 0]))
        if k != (settings.k or k) or k > (settings.max_k or k):
            raise InputError(
                f"The earlier answer has {k:,} communities among these nodes. Give that number to "
                "--k or --max-k, or leave the flag out."
            )


def _known(
    given: Any, graph: Graph, overlap: bool, observer: Observer, nodes: Sequence[Hashable]
) -> Known:
    if is_path(given):
        listing = read_known(source := open_source(os.fspath(given), Layout(), observer), graph)
    else:
        source = Source("known", observer=observer)
        listing = as_listing(given, nodes if is_bare(given) else None)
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


def _earlier(
    given: Any,
    graph: Graph,
    updated: bool,
    predicted: Callable[[Model], Membership],
    observer: Observer,
    nodes: Sequence[Hashable],
) -> Earlier:
    flag = "--update" if updated else "--match"
    source = Source(flag[2:], observer=observer)
    if is_path(given):
        source = open_source(os.fspath(given), Layout(), observer)
        given = model_in(source.data, source.name) if holds_model(source.data) else given
    if isinstance(given, Model):
        earlier = _answer_of(given, predicted)
    elif isinstance(given, Membership):
        earlier = given
    elif is_path(given):
        earlier = under_own_numbers(read_listing(source), source, flag)
    else:
        listing = as_listing(given, nodes if is_bare(given) else None)
        earlier = under_own_numbers(listing, source, flag)
    places = _places(earlier, graph, source, f"Give {flag} an earlier answer for the same nodes.")
    gone = ~np.isin(np.arange(len(earlier.ids)), places)
    return Earlier(
        Membership(graph.ids, one_hot(places, len(earlier.ids)) @ earlier.matrix),
        places >= 0,
        Membership(earlier.ids.filter(gone), earlier.matrix[gone], sides=earlier.sides),
        updated,
    )


def _answer_of(model: Model, predicted: Callable[[Model], Membership]) -> Membership:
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
