"""Peak memory of each process of a fit whose features dominate, against that of one process.

    python benchmarks/sharding.py WORK [--nodes 200000] [--columns 2000] [--processes 2]

WORK keeps the graph and its float32 `.npy` features. The processes meet on loopback.
"""

import argparse
import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import SBMCD, Run, flags, print_header, print_row, run_once

K = 16
WRITE_FEATURES = """
import sys
import numpy as np

folder, nodes, columns = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
ids, labels = np.loadtxt(f"{folder}/labels.tsv", int, skiprows=1, usecols=(0, 1), unpack=True)
rng = np.random.default_rng(0)
centres = 0.05 * rng.standard_normal((labels.max() + 1, columns), np.float32)
values = rng.standard_normal((nodes, columns), np.float32)
for label, centre in enumerate(centres):
    values[ids[labels == label]] += centre
np.save(f"{folder}/features.npy", values)
"""


def prepared(work: Path, nodes: int, columns: int) -> Path:
    folder = work / f"wide-{nodes}-{columns}"
    if not (folder / "features.npy").exists():
        shape = {"k": K, "nodes": nodes, "avg_degree": 10, "mixing": 0.4, "feature_dim": 0}
        run_once(*SBMCD, "generate", *flags(shape), "-o", folder)
        run_once(sys.executable, "-c", WRITE_FEATURES, folder, nodes, columns)
    return folder


def job(size: int, *command: object) -> list[Run]:
    """Sets torchrun's variables itself, since only a parent learns a process's peak memory."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}

    def member(rank: int) -> Run:
        place = {"RANK": str(rank), "WORLD_SIZE": str(size)}
        return run_once(*command, env=os.environ | meeting | place)

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(member, range(size)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--nodes", type=int, default=200_000)
    parser.add_argument("--columns", type=int, default=2000)
    parser.add_argument("--processes", type=int, nargs="+", default=[2])
    given = parser.parse_args()
    folder = prepared(given.work, given.nodes, given.columns)
    features, found = folder / "features.npy", folder / "found.tsv"
    fit = *SBMCD, "fit", folder / "edges.tsv", "--features", features, "--threads", 1, "-o", found
    print(f"The features take {features.stat().st_size / 1e9:.2f} GB.\n")
    print_header("Processes", "Peak GB by rank", "Largest, against one process", "NMI", "Seconds")
    alone = None
    for size in (1, *given.processes):
        runs = job(size, *fit)
        largest = max(run.gigabytes for run in runs)
        alone = alone or largest
        scores = json.loads(run_once(*SBMCD, "eval", found, folder / "labels.tsv", "--json").out)
        peaks = ", ".join(f"{run.gigabytes:.2f}" for run in runs)
        nmi, seconds = f"{100 * scores['nmi']:.2f}", f"{runs[0].seconds:.0f}"
        print_row(size, peaks, f"{largest / alone:.2f}", nmi, seconds)


if __name__ == "__main__":
    main()
