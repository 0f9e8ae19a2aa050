"""What each constant of the default does to the scores, and how well their choice carries over.

    python benchmarks/constants.py DATA

DATA is the folder that `quality.py` reads; its small graphs are used. Each constant takes another
value in turn. The graphs of each suite are dealt into two halves in the order of their names, which
puts each kind in both. At the end, the changes that helped one half are scored on the other.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import compress
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from sbmcd import constants

SUITES = "attributed", "featureless"
MOST_NODES, MOST_EDGES, MOST_BYTES = 3500, 25_000, 400_000
OTHER = {
    "LOG_WEIGHT_LIMIT": 6.0,
    "COUNT_ZEROS": 0.9,
    "COMPONENTS": 32,
    "NODES_PER_COMPONENT": 2,
    "VIEW_WIDTH": 8,
    "NEIGHBOURS": 30,
    "SMOOTHING_DEPTH": 0.3,
    "RATE_SHAPES": (1e5,),
    "PSEUDO_COUNTS": (1.0,),
    "PRIOR_EDGES": 30.0,
    "VARIANCE_FLOOR": 0.1,
    "NAMING_SHARE": 1.0,
    "PRICE_OF_DOUBT": 0.0,
    "AGREEMENT_POWER": 0.0,
    "VOTE_POWER": 0.0,
    "REACH": 99.0,
    "PEAK": 1.0,
    "LEAST_GAIN": 0.5,
    "BREADTH": 0.0,
    "SAME": 0.9,
    "REPRODUCIBLE": 1.0,
    "STRAY": 1e-9,
    "LOYALTY": 6.0,
    "NEIGHBOUR_WEIGHT": 0.0,
    "FEATURE_LOSS_WEIGHT": 0.0,
    "TOLERANCE": 0.0,
    "SLACK": 0.1,
    "EDGE_POWER": 0.0,
    "FEATURE_WEIGHT": 1.0,
    "RIDGE": 0.2,
    "ANCHOR": 0.0,
    "SUREST": 1.0,
}
OF_FLAGS = {
    ("hierarchy",): {"LEVEL_CLOSENESS": 1.0},
    ("circles", "complexes"): {
        "JOIN_SHAPE": 1.0,
        "JOIN_FEATURE_WEIGHT": 0.0,
        "CORE_DENSITY": 0.25,
        "CORE_SHARE": 0.0,
        "FALSE_CORES": 0.1,
    },
    ("known",): {"SPREAD_WEIGHT": 0.0, "KNOWN_RIDGE": 1e6, "VOTED_LOSS_WEIGHT": 0.0},
}
"""The same for the constants that only some suites' flags bring in."""


def scores(data: Path, graphs: dict[str, list[str]], changes: dict) -> np.ndarray:
    """Suites x halves. It needs a new process, since modules read the constants as they load."""
    seed = changes.get("seed", 0)
    vars(constants).update(changes)
    import quality

    suites = quality.read_suites(data)

    def score(suite: dict, graph: str) -> float:
        found = quality.run_sbmcd(["--threads", "1"], data / graph, suite, seed)
        return quality.judge(found, data / graph, suite, seed)

    each = [[score(suites[name], graph) for graph in own] for name, own in graphs.items()]
    return np.array([[np.mean(suite[half::2]) for half in (0, 1)] for suite in each])


def small_graphs(data: Path, names: tuple[str, ...]) -> dict[str, list[str]]:
    def is_small(folder: Path, suite: dict) -> bool:
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        features = folder / suite.get("features", "none")
        light = not features.exists() or features.stat().st_size < MOST_BYTES
        return light and about["nodes"] <= MOST_NODES and about.get("edges", 0) <= MOST_EDGES

    suites = json.loads((data / "suites.json").read_text(encoding="utf-8"))
    return {
        name: sorted(g for g in suites[name]["graphs"] if is_small(data / g, suites[name]))
        for name in names
    }


def effects(run: Callable, changes: list[dict]) -> np.ndarray:
    """Changes x suites x halves."""
    usual, *changed = run([{}, *changes])
    print(f"As they are: {usual.mean(axis=1).round(1)}; by half {usual.round(1).tolist()}")
    for change, found in zip(changes, changed, strict=True):
        print(change, *(f"{gain:+z.1f}" for gain in (found - usual).mean(axis=1)), sep="\t")
    return np.array(changed) - usual


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:

        def runner(names: tuple[str, ...]) -> Callable:
            print(graphs := small_graphs(data, names))
            return partial(pool.map, partial(scores, data, graphs))

        changes = [{"seed": 1}, *({name: value} for name, value in OTHER.items())]
        gains = effects(run := runner(SUITES), changes)[1:].sum(axis=1)
        chosen = [{n: OTHER[n] for n in compress(OTHER, gains[:, half] > 0)} for half in (0, 1)]
        for half, found in enumerate(run(chosen)):
            print(f"Chosen on half {half}: {list(chosen[half])}")
            print(f"  There {found[:, half].round(1)}, on the other {found[:, 1 - half].round(1)}")
        for names, others in OF_FLAGS.items():
            effects(runner(names), [{name: value} for name, value in others.items()])


if __name__ == "__main__":
    main()
