"""Which edges are of a two-mode graph, and which side each node is on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sbmcd.core.build import EdgeList
from sbmcd.core.ids import canonical
from sbmcd.core.sides import UNNAMED, Sides, marked
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import Table, key

SIDE_ATTRIBUTES = ("bipartite", "type", "side")
"""Where NetworkX, igraph and sbmcd keep a node's side."""

_KINDS = (
    "user|person|people|customer|client|member|author|actor|director|student|teacher|employee|"
    "patient|doctor|reviewer|reader|viewer|listener|player|voter|legislator|senator|buyer|shopper|"
    "visitor|investor|inventor|developer|contributor|participant|respondent|donor|woman|women",
    "item|product|movie|film|book|isbn|asin|sku|song|track|album|game|video|app|article|paper|"
    "publication|doc|document|post|page|patent|bill|recipe|repo|repository|question",
    "group|club|team|board|committee|company|firm|business|organi[sz]ation|project|course|forum|"
    "subreddit|channel|store|shop|restaurant|merchant|venue|hotel",
    "event|meeting|session|order|basket|trip|invoice|transaction|playlist",
    "word|term|tag|hashtag|keyword|topic|genre|category|skill|ingredient",
    "gene|protein",
    "drug|compound",
    "disease|diagnosis",
    "plant",
    "pollinator",
)
"""Words on one line may name the same nodes, as `author,reviewer` does. On two, they cannot."""
_SUFFIX = r"s?(id|ids|idx|index|key|no|nr|num|number|code|name)?"


def side_names(table: Table, ends: tuple[int, int]) -> Sides:
    first, second = (table.header[index] if table.header else "" for index in ends)
    return (first, second) if first and second and key(first) != key(second) else UNNAMED


def check_one_mode(source: Source, edges: EdgeList, names: Sides) -> None:
    """Refuses to merge the ids of two columns whose names are plainly of two kinds of thing."""
    keys = [key(name) for name in names]
    kinds = [
        next((kind for kind in _KINDS if re.fullmatch(f"({kind}){_SUFFIX}", name)), None)
        for name in keys
    ]
    columns = f"{names[0]} and {names[1]}"
    if None in kinds or kinds[0] == kinds[1]:
        unlike = keys[0][:3] != keys[1][:3] and not (kinds[0] and kinds[1])
        if names != UNNAMED and unlike and all(name.endswith("id") for name in keys):
            source.note(f"{columns} are taken for one kind of node (see --two-mode).")
    elif (shared := _at_both_ends(edges)) is None:
        source.note(f"{columns} look like two kinds of node (see --two-mode).")
    else:
        raise source.error(
            f"{columns} name two kinds of thing, but share ids such as '{shared}'. Give "
            "--two-mode to keep them apart, or --no-two-mode if one id is one node."
        )


def between_columns(edges: EdgeList, names: Sides = UNNAMED) -> EdgeList:
    """The sources are one side and the targets the other, whatever their ids."""
    used = [
        np.bincount(end, minlength=len(edges.ids)) > 0 for end in (edges.sources, edges.targets)
    ]
    ids = pa.concat_arrays([edges.ids.filter(used[0]), marked(edges.ids.filter(used[1]))])
    sources, targets = np.cumsum(used[0]) - 1, np.cumsum(used[1]) - 1 + used[0].sum()
    first, second = sources[edges.sources], targets[edges.targets]
    return replace(edges, ids=ids, sources=first, targets=second, directed=False, sides=names)


def between_nodes(
    source: Source, edges: EdgeList, attributes: Sequence[Sequence[Any]] = ()
) -> EdgeList:
    """For a format in which an id is one node. The side is an attribute, or else the edges' end.

    Each of the `attributes` has a value for each of the last of `edges.ids`.
    """
    distinct, place = canonical(edges.ids)
    second, names = np.zeros(len(distinct), bool), UNNAMED
    values = next((v for v in attributes if len(set(v)) == 2 and not {None, ""} & set(v)), None)
    if values is None:
        second[place[edges.targets]] = True
    else:
        low, high = sorted(map(str, set(values)))
        second[place[-len(values) :]] = [str(value) == high for value in values]
        names = UNNAMED if low.lower() in ("0", "0.0", "false") else (low, high)
    second = second[place]
    if (within := second[edges.sources] == second[edges.targets]).any():
        ends = [edges.ids[end[within.argmax()]].as_py() for end in (edges.sources, edges.targets)]
        raise source.error(
            f"the edge from '{ends[0]}' to '{ends[1]}' lies within one side. Give each node a "
            "`bipartite` attribute of 0 or 1, list the edges in two columns, or give --no-two-mode."
        )
    return replace(edges, ids=marked(edges.ids, second), directed=False, sides=names)


def _at_both_ends(edges: EdgeList) -> str | None:
    distinct, place = canonical(edges.ids)
    sends = np.zeros(len(distinct), bool)
    sends[place[edges.sources]] = True
    both = place[edges.targets][sends[place[edges.targets]]]
    return distinct[both.min()].as_py() if len(both) else None
