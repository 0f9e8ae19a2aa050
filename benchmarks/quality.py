"""Score sbmcd and its peers on suites of graphs with known communities.

    python benchmarks/quality.py DATA featureless --methods sbmcd leiden -o runs.tsv -- --loss match

docs/benchmarks.md describes DATA. Flags after `--` go to `sbmcd fit`. Each run adds a row to the
output, and runs that it already has are skipped. The tables show every method in the output.
"""

import argparse
import json
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import feature_peers
import numpy as np
import pandas as pd
import peers
from judging import about, judge, known_nodes
from scipy import sparse

from sbmcd.cli.app import app

COLUMNS = ["suite", "graph", "method", "seed", "score", "k", "seconds"]
PEERS = {
    "leiden": peers.leiden,
    "infomap": peers.infomap,
    "infomap-flat": partial(peers.infomap, two_level=True),
    "graph-tool-dc": partial(peers.graph_tool, model="dc"),
    "graph-tool-pp": partial(peers.graph_tool, model="pp"),
    "dmon": peers.dmon,
    "knn-leiden": feature_peers.knn_leiden,
    "smoothed-knn-leiden": partial(feature_peers.knn_leiden, hops=2),
    "gcn": feature_peers.supervised_gcn,
}


def read_task(folder: Path, suite: dict, seed: int) -> peers.Task:
    """The graph as `sbmcd fit` reads it without flags: undirected, weighted by a third column."""
    n, features = about(folder)["nodes"], folder / suite.get("features", "none")
    rows = np.loadtxt(folder / "edges.tsv.gz")
    rows = rows[rows[:, 0] != rows[:, 1]]
    weighted = rows.shape[1] > 2
    weights = rows[:, 2] if weighted else np.ones(len(rows))
    arcs = sparse.csr_array((weights, tuple(rows[:, :2].T.astype(np.int32))), shape=(n, n))
    return peers.Task(
        arcs + arcs.T if weighted else (arcs + arcs.T).sign(),
        sparse.csr_array(sparse.load_npz(features)) if features.exists() else None,
        about(folder)["k"] if suite.get("k_given") else None,
        known_nodes(folder, seed).to_dict() if suite.get("judge") == "known" else None,
    )


def run_peer(peer: Callable, folder: Path, suite: dict, seed: int) -> pd.DataFrame:
    """Without features, the input names only the nodes that have an edge."""
    task = read_task(folder, suite, seed)
    found = pd.DataFrame({"community": peer(task, seed)}).rename_axis("node").reset_index()
    named = (np.diff(task.adjacency.indptr) > 0) | (task.features is not None)
    return found.assign(label=found.community)[named]


def run_sbmcd(flags: list[str], folder: Path, suite: dict, seed: int) -> pd.DataFrame:
    words, features = ["fit", "--seed", seed, "-q"], folder / suite.get("features", "none")
    words += [folder / "edges.tsv.gz"] if suite.get("edges", True) else []
    words += ["--features", features] if features.exists() else []
    words += ["--k", about(folder)["k"]] if suite.get("k_given") else []
    with tempfile.TemporaryDirectory() as scratch:
        found, given = Path(scratch, "found.tsv"), Path(scratch, "known.csv")
        if suite.get("judge") == "known":
            (known := known_nodes(folder, seed)).to_csv(given)
            words += ["--known", given, "--k", known.nunique()]
        words += ["-o", found, *suite.get("flags", []), *flags]
        app([*map(str, words)], standalone_mode=False)
        return pd.read_csv(found, sep="\t")


def read_suites(data: Path) -> dict[str, dict]:
    return json.loads((data / "suites.json").read_text(encoding="utf-8"))


def run_suites(arguments: argparse.Namespace, suites: dict, flags: list[str]) -> None:
    done = set(pd.read_csv(arguments.output, sep="\t").set_index(COLUMNS[:4]).index)
    runs = product(arguments.methods, suites.items(), range(arguments.seeds))
    for method, (name, suite), seed in runs:
        label = shlex.join([method, *flags]) if method == "sbmcd" else method
        run = partial(run_sbmcd, flags) if method == "sbmcd" else partial(run_peer, PEERS[method])
        for graph in suite["graphs"]:
            if (key := (name, graph, label, seed)) in done:
                continue
            began = time.perf_counter()
            found = run(folder := arguments.data / graph, suite, seed)
            seconds, k = time.perf_counter() - began, len(set(found.community) - {-1})
            row = *key, f"{judge(found, folder, suite, seed):.2f}", k, f"{seconds:.2f}"
            with arguments.output.open("a", encoding="utf-8") as file:
                print(*row, sep="\t", file=file)


def table_of(runs: pd.DataFrame, suite: dict) -> pd.DataFrame:
    """Means over seeds. A method that lacks a graph gets no mean over the suite."""
    table = runs.pivot_table("score", "graph", "method").reindex(suite["graphs"])
    table.loc["mean"] = table.mean(skipna=False)
    return table.round(1)


def main(words: list[str]) -> None:
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", nargs="*", help="names in suites.json (default: all)")
    parser.add_argument("--methods", nargs="*", choices=["sbmcd", *PEERS], default=["sbmcd"])
    parser.add_argument("--seeds", type=int, default=1, help="run seeds 0 to SEEDS - 1")
    parser.add_argument("--graph-tool-python", default=sys.executable, metavar="PYTHON")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the TSV of runs")
    arguments = parser.parse_args(words[:split])
    for name in ("graph-tool-dc", "graph-tool-pp"):
        PEERS[name] = partial(PEERS[name], python=arguments.graph_tool_python)

    suites = read_suites(arguments.data)
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"no suite {unknown.pop()}; choose from {', '.join(suites)}")
    suites = {name: suites[name] for name in arguments.suites or suites}
    if not arguments.output.exists():
        arguments.output.write_text("\t".join(COLUMNS) + "\n", encoding="utf-8")
    run_suites(arguments, suites, words[split + 1 :])
    runs = pd.read_csv(arguments.output, sep="\t")
    for name, suite in suites.items():
        print(name, table_of(runs[runs.suite == name], suite).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
