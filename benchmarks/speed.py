"""Times whole processes, from a file to written labels, beside the peers and the targets.

    python benchmarks/speed.py DATA WORK planted startup --graph-tool-python PYTHON

DATA is the folder that `quality.py` reads. Planted graphs are generated into WORK and used again by
later runs. Scores are x100. Run it on an idle machine.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from processes import (
    SBMCD,
    Run,
    flags,
    measure,
    planted,
    planting,
    print_header,
    print_row,
    run_once,
)

PEER = Path(__file__).with_name("peer_process.py")
NAMES = {"leiden": "igraph Leiden", "plm": "NetworKit PLM", "graph-tool": "graph-tool"}
REPEATS = 5
"""Of the jobs that take about a second."""


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    edges: int
    graph_tool_python: str | None
    repeats: int


@dataclass(frozen=True)
class Found:
    """A run, and how its labels score."""

    run: Run
    scores: dict[str, float]

    @property
    def nmi(self) -> float:
        return 100 * self.scores.get("nmi", self.scores.get("onmi", 0))

    def __str__(self) -> str:
        kind = "NMI" if "nmi" in self.scores else "overlapping NMI"
        return f"{self.run}, {kind} {self.nmi:.2f}, k = {self.scores['k_found']:,}"


@cache
def detect(bench: Bench, method: str, folder: Path, *options: object) -> Found:
    """Runs a method on a folder's `edges.tsv`, once for all the rows that need it."""
    edges, labels = folder / "edges.tsv", bench.work / "found.tsv"
    repeats = bench.repeats
    if method == "sbmcd":
        run = measure(*SBMCD, "fit", edges, "-o", labels, *options, repeats=repeats)
    else:
        python = bench.graph_tool_python if method == "graph-tool" else sys.executable
        run = measure(python, PEER, method, edges, labels, repeats=repeats)
    scores = run_once(*SBMCD, "eval", labels, folder / "labels.tsv", "--json")
    return Found(run, json.loads(scores.out))


def unpacked(bench: Bench, name: str) -> Path:
    """A data set as plain text, which every peer can read."""
    folder = bench.work / name
    folder.mkdir(exist_ok=True)
    for file in ("edges.tsv", "labels.tsv"):
        with gzip.open(bench.data / name / f"{file}.gz") as packed:
            (folder / file).write_bytes(packed.read())
    return folder


def show(job: str, measured: object) -> None:
    print_row(job, measured, "", "")


def check(job: str, value: float, unit: str, relation: str, target: float) -> None:
    met = {"at most": value <= target, "at least": value >= target, "above": value > target}
    verdict = "yes" if met[relation] else "**no**"
    print_row(job, f"{value:.2f}{unit}", f"{relation} {round(target, 2):g}{unit}", verdict)


def show_peers(bench: Bench, job: str, folder: Path, *methods: str) -> list[Found]:
    found = []
    for method in methods:
        found.append(detect(bench, method, folder))
        show(f"{job}: {NAMES[method]}", found[-1])
    return found


def against_leiden(bench: Bench) -> None:
    job, folder = f"Planted, {bench.edges:,} edges", planted(bench.work, bench.edges, 64)
    show(f"{job}: sbmcd", ours := detect(bench, "sbmcd", folder))
    leiden, plm = show_peers(bench, job, folder, "leiden", "plm")
    check("Time against Leiden's", ours.run.seconds / leiden.run.seconds, "x", "at most", 0.5)
    check("NMI against Leiden's", ours.nmi, "", "at least", leiden.nmi)
    check("Memory", ours.run.gigabytes, " GB", "at most", 1.1)
    check("Time against PLM's", ours.run.seconds / plm.run.seconds, "x", "at most", 0.8)


def with_features(bench: Bench) -> None:
    folder = planted(bench.work, bench.edges, 64)
    bare = detect(bench, "sbmcd", folder)
    ours = detect(bench, "sbmcd", folder, "--features", folder / "features.tsv")
    show(f"Planted, {bench.edges:,} edges, 64 features: sbmcd", ours)
    check("Time against no features", ours.run.seconds / bare.run.seconds, "x", "at most", 2)
    check("Memory", ours.run.gigabytes, " GB", "at most", 4)


def scaling(bench: Bench) -> None:
    found = []
    for edges in (bench.edges // 10, bench.edges):
        found.append(detect(bench, "sbmcd", planted(bench.work, edges, 64)))
        show(f"Planted, {edges:,} edges: sbmcd", found[-1])
    check("Time for 10x the edges", found[1].run.seconds / found[0].run.seconds, "x", "at most", 12)


def huge(bench: Bench) -> None:
    folder = planted(bench.work, edges := 10 * bench.edges)
    show(f"Planted, {edges:,} edges: sbmcd", ours := detect(bench, "sbmcd", folder))
    check("Memory", ours.run.gigabytes, " GB", "at most", 7)


def largest(bench: Bench) -> None:
    folder = bench.work / f"streamed-{(edges := 25 * bench.edges)}"
    if not (folder / "labels.tsv").exists():
        run_once(sys.executable, PEER.with_name("streamed.py"), edges, folder)
    show(f"Planted, {edges:,} edges: sbmcd", detect(bench, "sbmcd", folder))


def many_communities(bench: Bench) -> None:
    for k, nodes, columns, options in (
        (350, 28_000, 128, ["--threads", 1]),
        (100, 20_000, 0, []),
        (100, 20_000, 0, ["--structure", "general"]),
    ):
        folder, shape = bench.work / f"many-{k}", {"k": k, "nodes": nodes, "feature_dim": columns}
        run_once(*SBMCD, "generate", *flags(shape | {"avg_degree": 20}), "-o", folder)
        features = ["--features", folder / "features.tsv"] if columns else []
        job = f"{nodes:,} nodes, k = {k}, {columns} columns {' '.join(map(str, options))}"
        show(job, detect(bench, "sbmcd", folder, *features, *options))


def warm(bench: Bench) -> None:
    run = run_once(sys.executable, PEER.with_name("warm.py"), bench.data / "cora/edges.tsv.gz")
    ours, untrained, leiden = map(float, run.out.split())
    seconds = f"{ours:.2f} s; untrained {untrained:.2f} s; Leiden {leiden:.4f} s"
    show("Cora's edges from Python", seconds)
    check("Time against Leiden's", ours / leiden, "x", "at most", 40)


def graph_challenge(bench: Bench) -> None:
    folder = unpacked(bench, "gc2017_20k")
    show("gc2017_20k: sbmcd --directed", ours := detect(bench, "sbmcd", folder, "--directed"))
    check("NMI", ours.nmi, "", "at least", 99.5)
    if bench.graph_tool_python is None:
        show("gc2017_20k: graph-tool", "not run; give --graph-tool-python")
        return
    (peer,) = show_peers(bench, "gc2017_20k", folder, "graph-tool")
    check("Speed against graph-tool's", peer.run.seconds / ours.run.seconds, "x", "at least", 20)


def dblp(bench: Bench) -> None:
    folder = unpacked(bench, "com_dblp")
    leiden, _ = show_peers(bench, "com_dblp", folder, "leiden", "plm")
    for options in ([], ["--overlap"]):
        ours = detect(bench, "sbmcd", folder, *options)
        show(" ".join(["com_dblp: sbmcd", *options]), ours)
        check("Time", ours.run.seconds, " s", "at most", 30)
        if not options:
            check("Time against Leiden's", ours.run.seconds / leiden.run.seconds, "x", "at most", 1)
        check("Memory", ours.run.gigabytes, " GB", "at most", 2)
        check("Overlapping NMI against Leiden's", ours.nmi, "", "above", leiden.nmi)


def startup(bench: Bench) -> None:
    cora, found = bench.data / "cora", bench.work / "found.tsv"
    show("`import torch`", torch := measure(sys.executable, "-c", "import torch", repeats=REPEATS))
    features, football = ("--features", cora / "features.npz"), bench.data / "football/edges.tsv.gz"
    for job, limit, words in (
        ("`fit --epochs 0` on football", 0.8, ["fit", football, "--epochs", 0]),
        ("`fit` on Cora", 2.2, ["fit", cora / "edges.tsv.gz", *features, "-o", found]),
        ("`eval` on Cora", 0.6, ["eval", found, cora / "labels.tsv.gz"]),
        ("`generate --k 16`", 0.6, ["generate", "--k", 16]),
        ("`--help`", 0.25, ["--help"]),
    ):
        show(job, run := measure(*SBMCD, *words, repeats=REPEATS))
        check("Time against the import's", run.seconds / torch.seconds, "x", "at most", limit)


def tools(bench: Bench) -> None:
    """`eval` scores the communities of one planted graph against those of another."""
    making = flags(planting(bench.edges, features=16))
    jobs = {f"`generate`, {bench.edges:,} edges": ["generate", *making, "-o", bench.work / "made"]}
    for kind, overlap in (("hard", 0), ("overlapping", 0.3)):
        folders = (planted(bench.work, bench.edges, 0, overlap, seed) for seed in (1, 2))
        labels = (folder / "labels.tsv" for folder in folders)
        jobs[f"`eval`, {bench.edges // 10:,} nodes, {kind}"] = ["eval", *labels]
    for job, words in jobs.items():
        show(job, run := measure(*SBMCD, *words))
        check("Time", run.seconds, " s", "at most", 10)


def first_run(bench: Bench) -> None:
    cora, torch = bench.data / "cora", measure(sys.executable, "-c", "import torch", repeats=3)
    words = "fit", cora / "edges.tsv.gz", "--features", cora / "features.npz"
    with tempfile.TemporaryDirectory() as empty:
        cold = run_once(*SBMCD, *words, env=os.environ | {"NUMBA_CACHE_DIR": empty})
    show("`fit` on Cora with an empty numba cache", cold)
    check("Time against `import torch`", cold.seconds / torch.seconds, "x", "at most", 6)


def levels(bench: Bench) -> None:
    folder = planted(bench.work, bench.edges // 10, 64)
    show(f"Planted, {bench.edges // 10:,} edges: sbmcd", plain := detect(bench, "sbmcd", folder))
    for options in (["--hierarchy"], ["--max-size", "10"]):
        show(" ".join(options), ours := detect(bench, "sbmcd", folder, *options))
        check(
            "Time against a plain fit's", ours.run.seconds / plain.run.seconds, "x", "at most", 1.5
        )


ROWS: dict[str, Callable[[Bench], None]] = {
    "planted": against_leiden,
    "features": with_features,
    "scaling": scaling,
    "huge": huge,
    "largest": largest,
    "many": many_communities,
    "warm": warm,
    "gc2017": graph_challenge,
    "dblp": dblp,
    "startup": startup,
    "tools": tools,
    "first-run": first_run,
    "levels": levels,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    sizing = "of the planted graph; `scaling` steps up to it, `huge` has 10x and `largest` 25x"
    parser.add_argument("--edges", type=int, default=10_000_000, help=sizing)
    parser.add_argument("--graph-tool-python", metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=1, help="take the quickest of so many")
    given = parser.parse_intermixed_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"no row {unknown.pop()}; choose from {', '.join(ROWS)}")

    given.work.mkdir(parents=True, exist_ok=True)
    folders = given.data.resolve(), given.work.resolve()
    bench = Bench(*folders, given.edges, given.graph_tool_python, given.repeats)
    print_header("Job", "Measured", "Target", "Met")
    for name in given.rows or ROWS:
        ROWS[name](bench)


if __name__ == "__main__":
    main()
