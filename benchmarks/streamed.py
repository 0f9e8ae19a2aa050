"""Writes a planted graph in parts, where `sbmcd generate` would need more memory than there is.

    python benchmarks/streamed.py EDGES FOLDER

It has 64 communities of like size, a mean degree of 20 and 40% random edges, and no hubs.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

K, MIXING, PARTS = 64, 0.4, 50
PLAIN = csv.WriteOptions(include_header=False, delimiter="\t")


def main(edges: int, folder: Path) -> None:
    rng, nodes = np.random.default_rng(0), edges // 10 // K * K
    names = rng.permutation(nodes)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "edges.tsv").open("wb") as file:
        for _ in range(PARTS):
            sources, targets = rng.integers(nodes, size=(2, edges // PARTS))
            targets += (sources % K - targets % K) * (rng.random(len(sources)) >= MIXING)
            csv.write_csv(pa.table({"u": names[sources], "v": names[targets]}), file, PLAIN)
    labels = pa.table({"node": names, "community": np.arange(nodes) % K})
    csv.write_csv(labels, folder / "labels.tsv", PLAIN)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
