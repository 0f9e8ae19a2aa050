"""Runs a peer from a file to written labels, with its own reader and its default settings.

    python benchmarks/peer_process.py leiden|plm|graph-tool EDGES LABELS

EDGES holds two node numbers on each line, with a tab between, perhaps under a header.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

HEADER = b"source\ttarget\n"


def header_bytes(path: str) -> int:
    with Path(path).open("rb") as file:
        return len(HEADER) * (file.readline() == HEADER)


def leiden(path: str) -> Iterable[int]:
    """igraph's Leiden on modularity, for its default of two iterations."""
    import random

    import igraph

    random.seed(0)
    with Path(path).open("rb", buffering=0) as file:
        file.seek(header_bytes(path))
        graph = igraph.Graph.Read_Edgelist(file, directed=False)
    return graph.community_leiden("modularity").membership


def plm(path: str) -> Iterable[int]:
    """NetworKit's parallel Louvain. Its reader takes the header for a comment."""
    import networkit

    networkit.setSeed(0, True)
    graph = networkit.graphio.EdgeListReader("\t", 0, commentPrefix="s").read(path)
    return networkit.community.PLM(graph).run().getPartition().getVector()


def graph_tool(path: str) -> Iterable[int]:
    """The degree-corrected block model of least description length, with directed edges."""
    import graph_tool.all as gt
    import numpy as np

    gt.seed_rng(1)
    graph = gt.Graph(directed=True)
    graph.add_edge_list(np.loadtxt(path, int, skiprows=int(header_bytes(path) > 0)))
    return gt.minimize_blockmodel_dl(graph).get_blocks().a.tolist()


PEERS = {"leiden": leiden, "plm": plm, "graph-tool": graph_tool}

if __name__ == "__main__":
    name, edges, labels = sys.argv[1:]
    rows = (f"{node}\t{label}\n" for node, label in enumerate(PEERS[name](edges)))
    Path(labels).write_text("node\tcommunity\n" + "".join(rows), encoding="utf-8")
