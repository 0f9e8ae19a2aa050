"""GraphML and GEXF. NetworkX's readers refuse mixed directions and skip nested graphs."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from xml.sax.handler import ContentHandler

from sbmcd.formats.graphs.graph_file import Attributes, Records
from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import shown

_LABELS = ("NodeLabel", "Label.Text")
"""Of yEd, and of yEd Live."""


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: Attributes
    line: int
    text: list[str] = field(default_factory=list)
    children: list[_Element] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def content(self) -> str:
        return "".join(self.text).strip()

    def direct(self, tag: str) -> list[_Element]:
        return [child for child in self.children if child.tag == tag]

    def within(self, tag: str) -> Iterator[_Element]:
        for child in self.children:
            if child.tag == tag:
                yield child
            if child.children:
                yield from child.within(tag)


class _Tree(ContentHandler):
    """Builds elements that know their line, and have no namespace prefix."""

    def __init__(self) -> None:
        self.open = [_Element("", {}, 0)]

    def setDocumentLocator(self, locator: Any) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: Any) -> None:
        element = _Element(
            name.rpartition(":")[2], dict(attrs.items()), self.locator.getLineNumber()
        )
        self.open[-1].children.append(element)
        self.open.append(element)

    def characters(self, content: str) -> None:
        self.open[-1].text.append(content)

    def endElement(self, name: str) -> None:
        self.open.pop()


def read_graphml(source: Source) -> Records:
    root = _parse(source, "graphml")
    keys = root.direct("key")
    titles = {key["id"]: key["attr.name"] or key["id"] for key in keys}
    defaults = {
        tag: _defaults([key for key in keys if key["for"] in (tag, "all", "")], titles)
        for tag in ("node", "edge")
    }

    def values(element: _Element) -> Attributes:
        plain = (data for data in element.direct("data") if not data.children)
        given = {titles.get(data["key"], data["key"]): data.content for data in plain}
        return defaults[element.tag] | given

    records = Records()
    for graph in root.within("graph"):
        for element in graph.direct("hyperedge"):
            raise source.error("an edge may join only two nodes. Split this one.", element.line)
        for node in graph.direct("node"):
            records.node(node["id"], values(node), node.line, _drawn_label(node))
        for edge in graph.direct("edge"):
            arrow = (edge["directed"] or graph["edgedefault"]) in ("true", "1", "directed")
            records.edge((edge["source"], edge["target"]), values(edge), arrow, edge.line)
    if all(node[" id"] == f"n{place}" for place, node in enumerate(records.nodes)):
        records.naming = ("name",)  # as igraph writes them
    return records


def read_gexf(source: Source) -> Records:
    root = _parse(source, "gexf")
    titles, defaults = {}, {}
    for tag in ("node", "edge"):
        groups = (group for group in root.within("attributes") if group["class"] == tag)
        keys = [key for group in groups for key in group.direct("attribute")]
        titles[tag] = {key["id"]: key["title"] or key["id"] for key in keys}
        defaults[tag] = _defaults(keys, titles[tag])

    changing: dict[str, None] = {}

    def values(element: _Element, own: str) -> Attributes:
        """An edge's numbers for several times add up, as repeated edges do."""
        found = defaults[element.tag] | ({own: element[own]} if element[own] else {})
        series = defaultdict(list)
        for item in (item for group in element.direct("attvalues") for item in group.children):
            key = item["for"] or item["id"]
            title = titles[element.tag].get(key, key)
            series[own if title.lower() == own else title].append(item["value"])
        for title, items in series.items():
            found[title] = items[-1]
            if len(items) > 1:
                changing[title] = None
                with suppress(ValueError):
                    if element.tag == "edge":
                        found[title] = repr(math.fsum(map(float, items)))
        return found

    records = Records()
    for graph in root.direct("graph"):
        for node in graph.within("node"):
            records.node(node["id"], values(node, "label"), node.line)
        for edge in graph.within("edge"):
            arrow = (edge["type"] or graph["defaultedgetype"]) == "directed"
            records.edge((edge["source"], edge["target"]), values(edge, "weight"), arrow, edge.line)
    if changing:
        source.note(
            f"values change over time in {shown(list(changing))}: "
            "an edge's numbers are added up, and otherwise the last is taken."
        )
    return records


def _drawn_label(node: _Element) -> str:
    """yEd's, on one line. Those of a group's members lie in its `graph`, not in its `data`."""
    drawings = (data for data in node.direct("data") if data.children)
    labels = (each for data in drawings for tag in _LABELS for each in data.within(tag))
    return next((" ".join(label.content.split()) for label in labels if label.content), "")


def _defaults(keys: list[_Element], titles: dict[str, str]) -> Attributes:
    return {titles[key["id"]]: item.content for key in keys for item in key.direct("default")}


def _parse(source: Source, tag: str) -> _Element:
    from defusedxml import EntitiesForbidden
    from defusedxml.expatreader import create_parser

    tree = _Tree()
    parser = create_parser(forbid_external=False)  # a DOCTYPE may name a DTD; it is never fetched
    parser.setContentHandler(tree)
    try:
        parser.parse(io.BytesIO(source.data))
    except EntitiesForbidden:
        raise source.error(
            "it declares XML entities, which can expand without bound. Remove its DOCTYPE."
        ) from None
    root = tree.open[0].children[0]
    if root.tag != tag:
        raise source.error(f"expected <{tag}>, not <{root.tag}>. Check --format.", root.line)
    if len(graphs := root.direct("graph")) > 1:
        raise source.error("a second graph starts here. Save each in its own file.", graphs[1].line)
    return root
