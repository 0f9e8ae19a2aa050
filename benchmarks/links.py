"""Measure link prediction with the split of Kipf and Welling (2016).

    python benchmarks/links.py DATA --graphs cora citeseer --losses vgae dglfrm poisson-dc

DATA holds a folder per graph, with `edges.tsv.gz` and `features.npz`. Each seed hides 15% of the
edges. Two thirds of those are scored against as many non-edges; the published validation third
goes unused, since nothing here is chosen by it.
"""

import argparse
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

from sbmcd.config.fit import Machine, Settings
from sbmcd.config.reading import ReadOptions
from sbmcd.core.graph import Graph
from sbmcd.workflows.fit import fit
from sbmcd.workflows.links import scorer_of
from sbmcd.workflows.load import load_graph


def split(graph: Graph, seed: int) -> tuple[Graph, np.ndarray, np.ndarray]:
    """The graph with 85% of its edges, the test edges and as many non-edges, each as 2 x pairs."""
    rng, upper = np.random.default_rng(seed), sparse.triu(graph.adjacency)
    edges = rng.permutation(np.stack([upper.row, upper.col]), axis=1)
    tested = graph.edges // 10
    kept = edges[:, tested + graph.edges // 20 :]
    half = sparse.csr_array((np.ones(kept.shape[1]), tuple(kept)), upper.shape)
    absent: set[tuple[int, int]] = set()
    while len(absent) < tested:
        u, v = sorted(rng.integers(graph.nodes, size=2))
        if u != v and not graph.adjacency[u, v]:
            absent.add((u, v))
    training = replace(graph, adjacency=(half + half.T).tocsr(), weighted=False)
    return training, edges[:, :tested], np.array(sorted(absent)).T


def measure(graph: Graph, settings: Settings) -> tuple[float, float, float]:
    """AUC and average precision in percent, and the CPU seconds of the fit."""
    training, present, absent = split(graph, settings.seed)
    began = time.process_time()
    model = fit(training, settings, Machine()).model
    seconds = time.process_time() - began
    scores = scorer_of(model, training, Machine()).scores(*np.hstack([present, absent]))
    truth = np.arange(len(scores)) < present.shape[1]
    return 100 * roc_auc_score(truth, scores), 100 * average_precision_score(truth, scores), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--graphs", nargs="+", default=["cora", "citeseer"])
    parser.add_argument("--losses", nargs="+", default=["vgae", "dglfrm", Settings.loss])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("graph\tloss\tauc\tauc_sd\tap\tcpu_seconds")
    for name, loss in product(options.graphs, options.losses):
        files = (str(options.data / name / file) for file in ("edges.tsv.gz", "features.npz"))
        graph = load_graph(*files, ReadOptions())
        runs = np.array(
            [measure(graph, Settings.create(loss=loss, seed=seed)) for seed in range(options.seeds)]
        )
        auc, precision, seconds = runs.mean(axis=0)
        figures = (f"{each:.1f}" for each in (auc, runs[:, 0].std(), precision, seconds))
        print(name, loss, *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
