"""Loads what the user knows of a graph: some nodes' groups, and an earlier answer."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from sbmcd.config.fit import Settings
from sbmcd.config.reading import Layout, ReadOptions
from sbmcd.core.graph import Graph
from sbmcd.core.guide import Earlier, Guide, Known
from sbmcd.core.membership import Membership
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.formats.groupings import as_listing, is_bare
from sbmcd.formats.guides import answer_of, as_earlier, as_known
from sbmcd.formats.labels import read_known, read_listing, under_own_numbers
from sbmcd.formats.model import holds_model, model_in
from sbmcd.formats.objects import is_path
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
    reading: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Guide:
    """Each is a path or an object, and `nodes` is whose bare labels are.

    A model of format 1 lacks its answer, which must be `predicted`.
    """
    if match is not None and update is not None:
        raise InputError("--update keeps the numbers too. Give it or --match.")
    old, updated = (match, False) if update is None else (update, True)
    layout = reading.shared_layout
    guide = Guide(
        None if known is None else _known(known, graph, settings.overlap, layout, observer, nodes),
        None if old is None else _earlier(old, graph, updated, predicted, layout, observer, nodes),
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
    given: Any,
    graph: Graph,
    overlap: bool,
    layout: Layout,
    observer: Observer,
    nodes: Sequence[Hashable],
) -> Known:
    if is_path(given):
        listing = read_known(source := open_source(os.fspath(given), layout, observer), graph)
    else:
        source = Source("known", observer=observer)
        listing = as_listing(given, nodes if is_bare(given) else None)
    return as_known(listing, graph, overlap, source)


def _earlier(
    given: Any,
    graph: Graph,
    updated: bool,
    predicted: Callable[[Model], Membership],
    layout: Layout,
    observer: Observer,
    nodes: Sequence[Hashable],
) -> Earlier:
    flag = "--update" if updated else "--match"
    source = Source(flag[2:], observer=observer)
    if is_path(given):
        source = open_source(os.fspath(given), layout, observer)
        given = model_in(source.data, source.name) if holds_model(source.data) else given
    if isinstance(given, Model):
        earlier = answer_of(given, predicted)
    elif isinstance(given, Membership):
        earlier = given
    elif is_path(given):
        earlier = under_own_numbers(read_listing(source), source, flag)
    else:
        listing = as_listing(given, nodes if is_bare(given) else None)
        earlier = under_own_numbers(listing, source, flag)
    return as_earlier(earlier, graph, updated, source, flag)
