"""What GraphML, GML and their like have in common: nodes and edges with named attributes."""

from dataclasses import dataclass, field

import numpy as np

from sbmcd.formats.source import Source
from sbmcd.formats.tables.table import Table

Attributes = dict[str, str]


@dataclass(frozen=True)
class GraphFile:
    nodes: Table
    """The ids come first."""
    edges: Table
    """The two ends come first."""
    arrows: np.ndarray
    """Which edges are directed."""
    drawn_labels: list[str]
    """Each node's label in a drawing, as yEd saves it. It is no attribute, so it is no feature."""


@dataclass
class Records:
    """Collects what a parser meets. Keys with a space before them cannot clash with attributes."""

    naming: tuple[str, ...] = ()
    """Where the ids are mere serial numbers, the attributes that may hold the nodes' names."""
    nodes: list[Attributes] = field(default_factory=list)
    edges: list[Attributes] = field(default_factory=list)
    arrows: list[bool] = field(default_factory=list)
    drawn_labels: list[str] = field(default_factory=list)
    node_lines: list[int] = field(default_factory=list)
    edge_lines: list[int] = field(default_factory=list)

    def node(self, id: str, attributes: Attributes, line: int, drawn_label: str = "") -> None:
        self.nodes.append({**attributes, " id": id})
        self.drawn_labels.append(drawn_label)
        self.node_lines.append(line)

    def edge(self, ends: tuple[str, str], attributes: Attributes, arrow: bool, line: int) -> None:
        self.edges.append({**attributes, " source": ends[0], " target": ends[1]})
        self.arrows.append(arrow)
        self.edge_lines.append(line)

    def name_by_label(self, source: Source) -> None:
        """Use the first attribute in `naming` of which each node has a value of its own."""
        for attribute in self.naming:
            label = {node[" id"]: node.get(attribute, "").strip() for node in self.nodes}
            if len(set(label.values()) - {""}) == len(self.nodes) > 0:
                break
        else:
            if any(node.get(attribute) for node in self.nodes for attribute in self.naming):
                source.note("nodes keep their numbers, since labels repeat or are missing.")
            return
        source.note(f"nodes are named by their {attribute} (see --ignore-labels).")
        for node in self.nodes:
            node[" id"] = node.pop(attribute)
        for edge, line in zip(self.edges, self.edge_lines, strict=True):
            for end in (" source", " target"):
                if edge[end] not in label:
                    raise source.error(f"there is no node '{edge[end]}'. Declare it.", line)
                edge[end] = label[edge[end]]

    def tables(self, source: Source) -> GraphFile:
        if not self.nodes and not self.edges:
            raise source.empty()
        return GraphFile(
            Table.from_records(source, self.nodes, [" id"], self.node_lines),
            Table.from_records(source, self.edges, [" source", " target"], self.edge_lines),
            np.array(self.arrows, dtype=bool),
            self.drawn_labels,
        )
