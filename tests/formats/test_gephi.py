"""Graph files as output, read back by NetworkX."""

import networkx as nx
import numpy as np
import pytest

from sbmcd.config.fit import Settings
from sbmcd.config.reading import ReadOptions
from sbmcd.core.membership import Membership
from sbmcd.formats.labels import read_labels
from sbmcd.report.files import write_communities
from sbmcd.workflows.load import load_graph

EDGES = (
    "source,target,weight,kind,start\n1,2,2,work,2001\n2,1,1,home,2001\n2,3,4,,1999\n3,3,1,x,1\n"
)
NODES = (
    "id,name,age,zip,score,member,Community,side\n"
    '1,"A ""<&>""\x07",30,007,1.5,TRUE,old,l\n2,Bo,,120,2,false,new,r\n3,,41,5,1e-3,true,new,l\n'
)


@pytest.fixture(params=["graphml", "gexf"])
def written(request, files):
    def write(edges, nodes=None, name="e.csv", **options):
        paths = files.path(name, edges), nodes and files.path("n.csv", nodes)
        graph = load_graph(*paths, ReadOptions(**options), carry=True)
        path, labels = files.path(f"out.{request.param}"), np.arange(graph.nodes) // 2
        write_communities(Membership.from_labels(graph.ids, labels), graph, path, Settings())
        assert read_labels(path).labels.tolist() == labels.tolist()
        return getattr(nx, f"read_{request.param}")(path)

    return write


def test_names_and_typed_attributes_are_carried(written):
    network = written(EDGES, NODES)
    assert dict(network.nodes(data="label")) == {"1": 'A "<&>"\\x07', "2": "Bo", "3": "3"}
    expected = {"age": 30, "zip": "007", "score": 1.5, "member": True, "community": 0}
    expected |= {"input_Community": "old", "input_side": "l"}
    assert expected.items() <= network.nodes["1"].items() and "age" not in network.nodes["2"]
    assert network.nodes["2"]["community_title"].endswith("Bo")
    edges = {ends: network.edges[ends] for ends in network.edges}
    assert [{k: v for k, v in each.items() if k != "id"} for each in edges.values()] == [
        {"weight": 3, "kind": "home; work", "start": 2001},
        {"weight": 4, "start": 1999},
    ]


def test_nodes_have_their_communitys_colour_and_a_place(written):
    looks = []
    for _, node in written(EDGES).nodes(data=True):
        own = node["viz"]["color"] | node["viz"]["position"] if "viz" in node else node
        looks.append([own[key] for key in "rgbxy"])
    assert looks[0][:3] == looks[1][:3] == [0x42, 0x69, 0xD0] != looks[2][:3]
    assert len({tuple(look[3:]) for look in looks}) == 3


def test_an_unused_weight_is_kept(written):
    assert written(EDGES, unweighted=True).edges["2", "3"]["input_weight"] == "4"


def test_attributes_follow_an_edge_that_goes_both_ways(written):
    network = written("Source,Target,Type,Label\na,b,Directed,one\nb,c,Undirected,two\n")
    labels = {ends: own.get("label", own.get("Label")) for ends, own in network.edges.items()}
    assert labels == {("a", "b"): "one", ("b", "c"): "two", ("c", "b"): "two"}


def test_a_graph_files_attributes_are_carried_on_both_sides(written):
    given = nx.Graph([("ann", "film", {"stars": 5}), ("bo", "film", {"stars": 2})])
    nx.set_node_attributes(given, {"film": "Jaws", "ann": "Ann"}, "label")
    nx.set_node_attributes(given, {"film": 1, "ann": 0, "bo": 0}, "bipartite")
    network = written("\n".join(nx.generate_graphml(given)), name="g.graphml", two_mode=True)
    assert dict(network.nodes(data="label")) == {"ann": "Ann", "bo": "bo", "film": "Jaws"}
    assert network.nodes["film"]["side"] == "target" and network.edges["bo", "film"]["stars"] == 2


def test_ignored_columns_are_left_out(written):
    node = written(EDGES, NODES, ignore_columns="AGE", describe="score").nodes["1"]
    assert "age" not in node and node["score"] == 1.5
    text = "graph [ node [ id 0 a 3 b 0 ] node [ id 1 a 5 b 1 ] edge [ source 0 target 1 ] ]"
    node = written(text, text, ignore_columns="a").nodes["0"]
    assert "a" not in node and "input_b" in node
