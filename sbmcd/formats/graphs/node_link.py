"""NetworkX's and D3's node-link JSON. NetworkX's reader makes up any node that an edge names."""

from sbmcd.formats.graphs.graph_file import Records
from sbmcd.formats.source import Source
from sbmcd.formats.tables.typed import json_cells, parse_json


def read_node_link(source: Source) -> Records:
    """A node without an id is known by its place in the list, from 0."""
    graph = parse_json(source.text())
    links = graph.get("links", graph.get("edges"))
    if "nodes" not in graph or links is None:
        raise source.error("expected lists of nodes and edges. Save it with node_link_data.")
    records = Records()
    for place, node in enumerate(map(json_cells, graph["nodes"])):
        records.node(node.pop("id", str(place)), node, 0)
    known = {node[" id"] for node in records.nodes}
    for edge in map(json_cells, links):
        ends = edge.pop("source", ""), edge.pop("target", "")
        if unknown := set(ends) - known:
            raise source.error(
                f"an edge ends at '{min(unknown)[:60]}', which is no node's id. Declare it."
            )
        records.edge(ends, edge, graph.get("directed") is True, 0)
    return records
