"""Node-link JSON of NetworkX, D3 and VOSviewer. NetworkX's reader makes up undeclared nodes."""

from sbmcd.formats.graphs.graph_file import Attributes, Records
from sbmcd.formats.source import Source
from sbmcd.formats.tables.typed import json_cells, parse_json


def read_node_link(source: Source) -> Records:
    """A node without an id is known by its place in the list, from 0."""
    graph = parse_json(source.text())
    if vosviewer := isinstance(graph.get("network"), dict):
        graph = graph["network"]
    nodes, links = graph.get("nodes", graph.get("items")), graph.get("links", graph.get("edges"))
    if nodes is None or links is None:
        raise source.error("expected lists of nodes and edges. Save it with node_link_data.")
    records = Records(naming=("label",) if vosviewer else ())
    for place, node in enumerate(map(json_cells, nodes)):
        records.node(node.pop("id", str(place)), node, 0)
    known = {node[" id"] for node in records.nodes}
    for edge in map(json_cells, links):
        ends = _end(edge, "source"), _end(edge, "target")
        if unknown := set(ends) - known:
            raise source.error(
                f"an edge ends at '{min(unknown)[:60]}', which is no node's id. Declare it."
            )
        records.edge(ends, edge, graph.get("directed") is True, 0)
    return records


def _end(edge: Attributes, name: str) -> str:
    return edge.pop(name if name in edge else f"{name}_id", "")
