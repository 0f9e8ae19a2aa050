"""How far confidence, stability and `--update` can be trusted.

    python benchmarks/trust.py DATA

DATA is the folder that `quality.py` reads. Everything uses seed 0.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from judging import judge, read_truth
from scipy import sparse

from sbmcd import CommunityDetector, generate, read_graph

PLANTED = (3, 8, 0.45), (8, 12, 0.55), (20, 10, 0.45), (4, 5, 0.3)
"""k, mean degree and mixing, on 4,000 nodes."""
REAL = {"football": False, "polblogs": False, "email_eu_core": False, "lastfm_asia": False}
REAL |= {"cora": True, "citeseer": True, "fb100_caltech": True, "amazon_photo": True}
"""Whether each is read with its features."""


def calibration(name: str, found: CommunityDetector, truth: np.ndarray) -> None:
    """A node is right if its class is the commonest in its community. The error is the mean gap
    between confidence and accuracy, over ten equal bins of confidence."""
    nodes = pd.DataFrame({"own": found.labels_, "sure": found.confidence_, "truth": truth})
    nodes = nodes[(nodes.own >= 0) & (nodes.truth >= 0)]
    right = nodes.truth == nodes.groupby("own").truth.transform(lambda each: each.mode()[0])
    gaps = (right - nodes.sure).groupby(np.minimum(10 * nodes.sure, 9).astype(int)).sum()
    figures = right.mean(), nodes.sure.mean(), gaps.abs().sum() / len(nodes)
    print(name, *np.round([*figures, found.summary_["stability"]], 3), sep="\t", flush=True)


def updates(folder: Path, graph, rounds: int = 10) -> None:
    """Each round adds 2% of the edges, and the last gives the whole graph."""
    edges = sparse.triu(graph.adjacency, format="coo")
    arrival, kept, found = np.random.default_rng(0).random(edges.nnz), [], None
    for share in 1.02 ** -np.arange(rounds, -1, -1.0):
        upper = sparse.csr_array((edges.data * (arrival <= share), edges.coords), edges.shape)
        grown, earlier = replace(graph, adjacency=upper + upper.T), found
        began = time.perf_counter()
        found = CommunityDetector().fit(grown, update=earlier)
        kept += [np.mean(found.labels_ == earlier.labels_)] if earlier else []
    middle, fresh = time.perf_counter(), CommunityDetector().fit(graph)
    ratio = (middle - began) / (time.perf_counter() - middle)
    frames = (each.to_frame().astype({"node": int}) for each in (found, fresh))
    scores = [judge(frame, folder, {}, 0) for frame in frames]
    print(folder.name, *np.round([min(kept), *scores, ratio], 3), sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, graphs = parser.parse_args().data, {}
    print("graph\taccuracy\tconfidence\terror\tstability")
    for k, degree, mixing in PLANTED:
        planted = generate(k=k, nodes=4000, avg_degree=degree, mixing=mixing)
        calibration(f"planted {k}", CommunityDetector().fit(planted.adjacency), planted.labels)
    for name, with_features in REAL.items():
        features = data / name / "features.npz" if with_features else None
        graphs[name] = graph = read_graph(data / name / "edges.tsv.gz", features)
        truth = read_truth(data / name / "labels.tsv.gz").set_index("node").truth
        truth = truth.reindex(map(int, graph.ids.to_pylist()), fill_value=-1).to_numpy()
        calibration(name, CommunityDetector().fit(graph), truth)
    grid = CommunityDetector().fit(nx.grid_2d_graph(60, 60))
    print(f"60 x 60 grid: stability {grid.summary_['stability']:.2f}")
    print("graph\tleast share kept\tupdated\tfresh\ttime against a fresh fit's")
    for name, graph in graphs.items():
        updates(data / name, graph)


if __name__ == "__main__":
    main()
