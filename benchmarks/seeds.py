"""How well different seeds agree with each other, for sbmcd and for Leiden.

    python benchmarks/seeds.py DATA

DATA is the folder that `quality.py` reads. The figure is the mean ARI, times 100, between three
seeds, on each graph of the suite `featureless`.
"""

import argparse
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import peers
import quality

from sbmcd.metrics.agreement import partition_scores

RUNNERS = partial(quality.run_sbmcd, []), partial(quality.run_peer, peers.leiden)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    suite = quality.read_suites(data)["featureless"]
    rows = []
    for graph in suite["graphs"]:
        rows.append([])
        for run in RUNNERS:
            found = (run(data / graph, suite, seed) for seed in range(3))
            labels = [each.community.to_numpy() for each in found]
            alike = [partition_scores(a, b)["ari"] for a, b in combinations(labels, 2)]
            rows[-1].append(100 * np.mean(alike))
        print(graph, *np.round(rows[-1], 1), sep="\t", flush=True)
    print("mean", *np.mean(rows, axis=0).round(1), sep="\t")


if __name__ == "__main__":
    main()
