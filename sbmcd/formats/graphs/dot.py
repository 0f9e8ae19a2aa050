"""Graphviz's DOT. pydot parses it, and leaves defaults, ports and subgraphs to be applied."""

import re
from collections.abc import Mapping
from typing import Any

from sbmcd.formats.graphs.graph_file import Attributes, Records
from sbmcd.formats.source import Source

_Scope = Mapping[str, Any]
"""pydot's account of a graph or a subgraph."""
_CLASHING = re.compile(r'(?s)"(?:\\.|[^"\\])*+"|(?<=[\s\[,;])(name|src|dst|obj_dict)(?=\s*=)')
"""Outside quotes, the attributes that pydot takes for its own arguments unless they are quoted."""


def read_dot(source: Source) -> Records:
    from pydot.dot_parser import GraphParser

    text = _CLASHING.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], source.text())
    # `graph_from_dot_data` would print its errors, and ignore whatever follows the graph.
    graphs = GraphParser.parser.parse_string(text, parse_all=True)
    if len(graphs) != 1:
        raise source.error(f"it holds {len(graphs)} graphs. Save each in its own file.")
    walk = _Walk(graphs[0].get_type() == "digraph", graphs[0].get_strict())
    walk.enter(graphs[0].obj_dict, {"node": {}, "edge": {}})
    records = Records(naming=("name", "label") if all(map(str.isdigit, walk.nodes)) else ())
    for id, attributes in walk.nodes.items():
        records.node(id, attributes, 0)
    for ends, attributes in walk.edges.values():
        way = attributes.pop("dir", "forward" if walk.directed else "none")
        ends = ends[::-1] if way == "back" else ends
        records.edge(ends, attributes, way in ("forward", "back"), 0)
    return records


class _Walk:
    """Follows the statements in their order."""

    def __init__(self, directed: bool, strict: bool) -> None:
        self.directed, self._strict = directed, strict
        self.nodes: dict[str, Attributes] = {}
        self.edges: dict[object, tuple[tuple[str, str], Attributes]] = {}
        self._entered: dict[int, list[str]] = {}

    def enter(self, scope: _Scope, defaults: dict[str, Attributes]) -> list[str]:
        """The nodes that the scope names."""
        groups = (
            group for kind in ("nodes", "edges", "subgraphs") for group in scope[kind].values()
        )
        named: list[str] = []
        for item in sorted((item for g in groups for item in g), key=lambda i: i["sequence"]):
            given = {_plain(k): _plain(v or "true") for k, v in item["attributes"].items()}
            if item["type"] == "edge":
                tails, heads = (self._end(end, defaults) for end in item["points"])
                for ends in ((tail, head) for tail in tails for head in heads):
                    self._join(ends, defaults["edge"], given)
                named += tails + heads
            elif item["type"] != "node":
                named += self.enter(item, defaults)
            elif (kind := item["name"].lower()) in ("node", "edge", "graph"):
                defaults = defaults | {kind: defaults.get(kind, {}) | given}
            else:
                named += self._end(item["name"], defaults)
                self.nodes[named[-1]] |= given
        return list(dict.fromkeys(named))

    def _end(self, end: str | _Scope, defaults: dict[str, Attributes]) -> list[str]:
        if not isinstance(end, str):  # A subgraph in the middle of a chain ends two edges.
            if id(end) not in self._entered:
                self._entered[id(end)] = self.enter(end, defaults)
            return self._entered[id(end)]
        without_port = re.match(r'(?s)"(\\.|[^"])*"|<.*>|[^:]*', end)
        assert without_port is not None
        self.nodes.setdefault(name := _plain(without_port[0]), dict(defaults["node"]))
        return [name]

    def _join(self, ends: tuple[str, str], defaults: Attributes, given: Attributes) -> None:
        """In a strict graph, an edge that is stated again is the same edge."""
        pair = ends if self.directed else frozenset(ends)
        key = pair if self._strict else len(self.edges)
        self.edges.setdefault(key, (ends, dict(defaults)))[1].update(given)


def _plain(word: str) -> str:
    if word[:1] + word[-1:] not in ('""', "<>"):
        return word
    return re.sub(r"\\\r?\n", "", word[1:-1]).replace('\\"', '"')
