"""Times text to Graph against pyarrow's bare read and dictionary encoding of the same file."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sbmcd.config.reading import ReadOptions
from sbmcd.workflows.load import load_graph

PREFIXES = {"integer": "", "text": "n"}
SEPARATORS = {"tab": "\t", "space": " "}


def write_edges(path: Path, edges: int, separator: str, prefix: str) -> None:
    """Random pairs in random order, with a mean degree of 20."""
    ends = np.random.default_rng(0).integers(edges // 10, size=(2, edges))
    ids = pa.array([f"{prefix}{node}" for node in range(edges // 10)])
    options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    csv.write_csv(pa.table([ids.take(side) for side in ends], ["source", "target"]), path, options)


def bare_read(path: Path, separator: str) -> None:
    names = ["source", "target"]
    table = csv.read_csv(
        path,
        csv.ReadOptions(column_names=names),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    pa.chunked_array(table[0].chunks + table[1].chunks).dictionary_encode()


def best_seconds(run: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    print("ids\tseparator\tpyarrow_s\tsbmcd_s\tratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.txt"
        for (ids, prefix), (name, separator) in product(PREFIXES.items(), SEPARATORS.items()):
            write_edges(path, args.edges, separator, prefix)
            bare = best_seconds(partial(bare_read, path, separator), args.repeats)
            ours = best_seconds(partial(load_graph, str(path), None, ReadOptions()), args.repeats)
            print(f"{ids}\t{name}\t{bare:.2f}\t{ours:.2f}\t{ours / bare:.2f}")


if __name__ == "__main__":
    main()
