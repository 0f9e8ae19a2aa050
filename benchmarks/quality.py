"""Score sbmcd and its peers on suites of graphs with known communities.

    python benchmarks/quality.py DATA featureless --methods sbmcd leiden -o runs.tsv -- --loss match

DATA holds `suites.json` and a folder per graph, with `about.json`, `edges.tsv.gz`, `labels.tsv.gz`
and perhaps `features.npz`. Flags after `--` go to `sbmcd fit`. Each run adds a row to the output,
and runs that it already has are skipped. The tables show every method in the output.
"""

import argparse
import csv
import json
import shlex
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
import peers
from scipy import sparse

from sbmcd.cli.app import app
from sbmcd.core.membership import one_hot
from sbmcd.metrics.agreement import partition_scores
from sbmcd.metrics.covers import cover_scores

EDGES_ONLY = ("leiden", "infomap", "infomap-flat", "graph-tool-dc", "graph-tool-pp")
METHODS = ("sbmcd", *EDGES_ONLY, "dmon")
SCORES = ("score", "nmi", "ami", "ari", "pairwise_f1", "onmi", "omega")
COLUMNS = ("suite", "graph", "method", "seed", *SCORES, "k", "seconds")


def about(folder: Path) -> dict:
    return json.loads((folder / "about.json").read_text(encoding="utf-8"))


def read_cover(path: Path, nodes: int, header: bool = False) -> sparse.csr_array:
    node, community = np.loadtxt(path, int, skiprows=int(header), usecols=(0, 1), ndmin=2).T
    placed = community >= 0
    entries = (np.ones(placed.sum()), (node[placed], community[placed]))
    return sparse.csr_array(entries, shape=(nodes, max(community.max(), 0) + 1))


def read_task(folder: Path, suite: dict) -> peers.Task:
    """The graph as `sbmcd fit` reads it without flags: undirected, weighted by a third column."""
    n = about(folder)["nodes"]
    rows = np.loadtxt(folder / "edges.tsv.gz")
    rows = rows[rows[:, 0] != rows[:, 1]]
    weighted = rows.shape[1] > 2
    weights = rows[:, 2] if weighted else np.ones(len(rows))
    arcs = sparse.csr_array((weights, tuple(rows[:, :2].T.astype(np.int32))), shape=(n, n))
    features = sparse.load_npz(folder / "features.npz") if suite.get("features") else None
    return peers.Task(
        arcs + arcs.T if weighted else (arcs + arcs.T).sign(),
        None if features is None else sparse.csr_array(features),
        about(folder)["k"] if suite.get("k_given") else None,
    )


def run_peer(peer: Callable, folder: Path, suite: dict, seed: int) -> sparse.csr_array:
    """A peer that sees no features gets only the nodes with an edge; the rest stay unplaced."""
    task = read_task(folder, suite)
    if task.features is not None:
        return one_hot(peer(task, seed))
    linked = np.diff(task.adjacency.indptr) > 0
    labels = np.full(len(linked), -1)
    labels[linked] = peer(peers.Task(task.adjacency[linked][:, linked], k=task.k), seed)
    return one_hot(labels)


def run_sbmcd(flags: list[str], folder: Path, suite: dict, seed: int) -> sparse.csr_array:
    words = ["fit", "--seed", str(seed), "-q"]
    words += [str(folder / "edges.tsv.gz")] if suite.get("edges", True) else []
    words += ["--features", str(folder / "features.npz")] if suite.get("features") else []
    words += ["--k", str(about(folder)["k"])] if suite.get("k_given") else []
    words += ["--overlap"] if suite.get("overlap") else []
    with tempfile.TemporaryDirectory() as scratch:
        found = Path(scratch, "found.tsv")
        app([*words, "-o", str(found), *flags], standalone_mode=False)
        return read_cover(found, about(folder)["nodes"], header=True)


def score(found: sparse.csr_array, folder: Path, suite: dict) -> dict[str, float]:
    """Covers over all nodes; partitions over the labelled nodes that the suite's input names."""
    truth = read_cover(folder / "labels.tsv.gz", found.shape[0])
    if suite.get("overlap"):
        return cover_scores(found, truth)
    scored = np.diff(truth.indptr) > 0
    if not suite.get("features"):
        scored &= np.isin(
            np.arange(len(scored)), np.loadtxt(folder / "edges.tsv.gz", int, usecols=(0, 1))
        )
    scores = partition_scores(*(m[scored] @ np.arange(1, m.shape[1] + 1) for m in (found, truth)))
    return scores | {"score": (scores["ami"] + scores["ari"]) / 2}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def append_row(path: Path, row: dict) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n").writerow(row)


def run_suites(arguments: argparse.Namespace, suites: dict, flags: list[str]) -> None:
    graph_tool = partial(peers.graph_tool, python=arguments.graph_tool_python)
    runners = {
        "sbmcd": partial(run_sbmcd, flags),
        "leiden": partial(run_peer, peers.leiden),
        "infomap": partial(run_peer, peers.infomap),
        "infomap-flat": partial(run_peer, partial(peers.infomap, two_level=True)),
        "graph-tool-dc": partial(run_peer, partial(graph_tool, model="dc")),
        "graph-tool-pp": partial(run_peer, partial(graph_tool, model="pp")),
        "dmon": partial(run_peer, peers.dmon),
    }
    rows = read_rows(arguments.output)
    done = {tuple(row[column] for column in COLUMNS[:4]) for row in rows}
    for method, seed in product(arguments.methods, range(arguments.seeds)):
        label = shlex.join([method, *flags]) if method == "sbmcd" else method
        blind = method in EDGES_ONLY
        for graph in dict.fromkeys(g for suite in suites.values() for g in suite["graphs"]):
            folder, found = arguments.data / graph, None
            for name, suite in suites.items():
                key = (name, graph, label, str(seed))
                if graph not in suite["graphs"] or key in done:
                    continue
                if found is None or not blind:  # One run of an edges-only peer serves every suite.
                    start = time.perf_counter()
                    found = runners[method](folder, {} if blind else suite, seed)
                    seconds = time.perf_counter() - start
                row = dict(zip(COLUMNS, key, strict=False))
                row |= {what: f"{value:.5f}" for what, value in score(found, folder, suite).items()}
                row |= {"k": str(len(set(found.indices))), "seconds": f"{seconds:.2f}"}
                append_row(arguments.output, row)
                print(*row.values(), file=sys.stderr)


def print_tables(rows: list[dict[str, str]], name: str, suite: dict) -> None:
    """Means over seeds. A method that lacks a graph gets no mean over the suite."""
    runs = defaultdict(list)
    for row in rows:
        if row["suite"] == name:
            runs[row["method"], row["graph"]].append(row)
    methods = list(dict.fromkeys(method for method, _ in runs))
    headline = ["onmi"] if suite.get("overlap") else ["score", "nmi"]
    for column in (*headline, "pairwise_f1", "k", "seconds"):
        scale = 100 if column in SCORES else 1
        cells = {key: scale * mean(float(row[column]) for row in runs[key]) for key in runs}
        for method in methods:
            if all((method, graph) in runs for graph in suite["graphs"]):
                cells[method, "mean"] = mean(cells[method, graph] for graph in suite["graphs"])
        print(f"### {name}: {column}\n\n| graph | {' | '.join(methods)} |")
        print("|---|" + "--:|" * len(methods))
        for graph in (*suite["graphs"], "mean"):
            shown = (f"{cells[m, graph]:.1f}" if (m, graph) in cells else "-" for m in methods)
            print(f"| {graph} | {' | '.join(shown)} |")
        print()


def main(words: list[str]) -> None:
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", nargs="*", help="names in suites.json (default: all)")
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["sbmcd"])
    parser.add_argument("--seeds", type=int, default=1, help="run seeds 0 to SEEDS - 1")
    parser.add_argument("--graph-tool-python", default=sys.executable, metavar="PYTHON")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the TSV of runs")
    arguments = parser.parse_args(words[:split])

    suites = json.loads((arguments.data / "suites.json").read_text(encoding="utf-8"))
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"no suite {unknown.pop()}; choose from {', '.join(suites)}")
    suites = {name: suites[name] for name in arguments.suites or suites}
    if not arguments.output.exists():
        append_row(arguments.output, dict(zip(COLUMNS, COLUMNS, strict=True)))
    run_suites(arguments, suites, words[split + 1 :])
    for name, suite in suites.items():
        print_tables(read_rows(arguments.output), name, suite)


if __name__ == "__main__":
    main(sys.argv[1:])
