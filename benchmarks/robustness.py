"""Checks of the default beyond the suites: planted k, noise and new nodes.

    python benchmarks/robustness.py DATA

DATA is the folder that `quality.py` reads. Everything uses seed 0.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.fit import Machine, Settings
from sbmcd.config.generate import GenerateOptions
from sbmcd.config.reading import ReadOptions
from sbmcd.core.graph import Features, Graph
from sbmcd.metrics.agreement import nmi
from sbmcd.stages.model import Result
from sbmcd.synthetic.planted import generate
from sbmcd.workflows.fit import fit
from sbmcd.workflows.load import load_graph
from sbmcd.workflows.predict import predict


def read(folder: Path, with_features: bool) -> tuple[Graph, np.ndarray]:
    """A graph whose nodes all have a label, and those labels."""
    features = str(folder / "features.npz") if with_features else None
    graph = load_graph(str(folder / "edges.tsv.gz"), features, ReadOptions())
    labels = dict(np.loadtxt(folder / "labels.tsv.gz", dtype=int).tolist())
    return graph, np.array([labels[node] for node in graph.ids.cast(pa.int64()).to_pylist()])


def run(graph: Graph) -> Result:
    return fit(graph, Settings(), Machine())


def score(graph: Graph, truth: np.ndarray) -> str:
    return f"{100 * nmi(run(graph).membership.labels, truth):.1f}"


def planted() -> None:
    for k in (3, 20, 200):
        options = GenerateOptions(k=k, nodes=max(2000, 40 * k), avg_degree=30, feature_dim=0)
        graph, truth = generate(options)
        found = run(graph).membership
        print(f"planted k = {k}: k {found.k}, NMI {100 * nmi(found.labels, truth.labels):.1f}")


def noise(name: str, graph: Graph, truth: np.ndarray) -> None:
    rng, n = np.random.default_rng(0), graph.nodes
    arcs = sparse.triu(sparse.random_array((n, n), density=graph.adjacency.nnz / n**2, rng=rng), 1)
    cases = {
        "no features": (graph.adjacency, None),
        "noise features": (graph.adjacency, Features(rng.normal(size=(n, 50)), {})),
        "no edges": (sparse.csr_array((n, n)), graph.features),
        "noise edges": ((arcs + arcs.T).sign().tocsr(), graph.features),
    }
    for case, (adjacency, features) in cases.items():
        print(f"{name}, {case}: NMI {score(Graph(graph.ids, adjacency, features=features), truth)}")


def new_nodes(name: str, graph: Graph, truth: np.ndarray) -> None:
    old = np.random.default_rng(0).random(graph.nodes) >= 0.2
    if graph.features is None:
        old &= graph.adjacency @ old > 0
    features = graph.features and Features(graph.features.matrix[old], {})
    result = run(Graph(graph.ids.filter(old), graph.adjacency[old][:, old], features=features))
    labels = predict(result.model, graph, Machine()).labels
    scores = [100 * nmi(labels[part], truth[part]) for part in (old, ~old)]
    kept = np.mean(labels[old] == result.membership.labels)
    print(f"{name}: NMI old {scores[0]:.1f}, new {scores[1]:.1f}; {kept:.1%} keep their number")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    planted()
    for name in ("cora", "acm"):
        noise(name, *read(data / name, True))
    for name, with_features in (("cora", True), ("amazon_photo", False), ("lastfm_asia", False)):
        new_nodes(name, *read(data / name, with_features))


if __name__ == "__main__":
    main()
