"""Times every command, loss, encoder and file format, on a small and a large planted graph.

    python benchmarks/sweep.py WORK commands inputs --large 1000000

Each runs through the command line, as a whole process, and through the Python API, in a process
that has imported sbmcd already. Memory is the peak of that process. Losses and encoders train for
a fixed number of epochs. Inputs are only read, and outputs are written by `predict`.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import exports
from processes import (
    RSS_UNIT,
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

from sbmcd.catalog import ENCODERS, LOSSES

EPOCHS = 10
FEATURES = 16
OUTPUTS = ("tsv", "csv", "json", "parquet", "xlsx", "graphml", "gexf")


@dataclass(frozen=True)
class Case:
    """Both forms run in the graph's folder."""

    name: str
    words: list[str]
    code: str | None = None
    """The same through the API, where it has such a call."""


def fitting(name: str, **options: object) -> Case:
    keywords = {key: value for key, value in options.items() if key != "features"}
    code = f"sbmcd.CommunityDetector(**{keywords}).fit('edges.tsv', {options.get('features')!r})"
    return Case(name, ["fit", "edges.tsv", "-o", "out.tsv", *flags(options)], code)


def commands(edges: int) -> Iterator[Case]:
    yield fitting("fit")
    yield fitting("fit with features", features="features.tsv")
    yield fitting("fit with overlap", overlap=True)
    yield fitting("fit with levels", hierarchy=True)
    yield fitting("fit with a cap on size", max_size=10)
    yield fitting("fit with k given", k=8)
    yield fitting("fit with direction", directed=True)
    yield fitting("fit of general blocks", structure="general")
    for guide, file in (("known", "known.tsv"), ("update", "found.tsv"), ("match", "found.tsv")):
        code = f"sbmcd.CommunityDetector().fit('edges.tsv', {guide}='{file}')"
        yield Case(f"fit with --{guide}", [*fitting("").words, f"--{guide}={file}"], code)
    plain = fitting("fit with a report")
    yield Case(
        plain.name, [*plain.words, "--report=out.html"], f"{plain.code}.save_report('out.html')"
    )
    predicting = "sbmcd.CommunityDetector.load('model.sbmcd').predict('edges.tsv')"
    yield Case("predict", ["predict", "model.sbmcd", "edges.tsv", "-o", "out.tsv"], predicting)
    yield Case("links", ["links", "model.sbmcd", "edges.tsv", "--missing=100"])
    scoring = "sbmcd.score('found.tsv', 'labels.tsv', graph='edges.tsv')"
    yield Case("eval", ["eval", "found.tsv", "labels.tsv", "--edges=edges.tsv"], scoring)
    options = planting(edges, FEATURES)
    yield Case(
        "generate", ["generate", *flags(options), "-o", "made"], f"sbmcd.generate(**{options})"
    )
    trials = flags({"losses": "poisson-dc,match", "trials": 1, "epochs": EPOCHS})
    yield Case("compare", ["compare", "edges.tsv", "--truth=labels.tsv", *trials])


def losses(_: int) -> Iterator[Case]:
    return (fitting(f"loss {name}", loss=name, epochs=EPOCHS) for name in LOSSES)


def encoders(_: int) -> Iterator[Case]:
    return (fitting(f"encoder {name}", encoder=name, epochs=EPOCHS) for name in ENCODERS)


def inputs(_: int) -> Iterator[Case]:
    for file in exports.EDGE_FILES:
        yield Case(f"read {file}", ["fit", file, "--dry-run"], f"sbmcd.read_graph('{file}')")
    for file in exports.FEATURE_FILES:
        words = ["fit", "edges.tsv", "--features", file, "--dry-run"]
        yield Case(f"read {file}", words, f"sbmcd.read_graph('edges.tsv', '{file}')")


def outputs(_: int) -> Iterator[Case]:
    for kind in OUTPUTS:
        yield Case(f"write {kind}", ["predict", "model.sbmcd", "edges.tsv", "-o", f"out.{kind}"])


PARTS: dict[str, Callable[[int], Iterator[Case]]] = {
    part.__name__: part for part in (commands, losses, encoders, inputs, outputs)
}


def prepare(folder: Path, parts: list[str]) -> None:
    """The other formats are kept between runs. The model is not, as sbmcd may have changed."""
    if "inputs" in parts and not (folder / exports.EDGE_FILES[-1]).exists():
        run_once(sys.executable, exports.__file__, folder)
    if {"commands", "outputs"} & set(parts):
        files = "edges.tsv", "-o", "found.tsv", "--save-model", "model.sbmcd"
        run_once(*SBMCD, "fit", *files, cwd=folder)
        labels = (folder / "labels.tsv").read_text(encoding="utf-8").splitlines(keepends=True)
        (folder / "known.tsv").write_text("".join(labels[::20]), encoding="utf-8")


def call(code: str, folder: Path) -> Run:
    import sbmcd

    with chdir(folder):
        began = time.perf_counter()
        exec(code, {"sbmcd": sbmcd})
        seconds = time.perf_counter() - began
    return Run(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT / 1e9)


def both_ways(case: Case, folder: Path, callers: ProcessPoolExecutor) -> list[object]:
    """A failure is shown, and does not end the sweep."""
    try:
        with chdir(folder):
            whole = measure(*SBMCD, *case.words)
        return [whole, callers.submit(call, case.code, folder).result() if case.code else "-"]
    except Exception:
        traceback.print_exc()
        return ["**failed**", "-"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder for the graphs, used again by later runs")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--small", type=int, default=5_000, metavar="EDGES")
    parser.add_argument("--large", type=int, default=200_000, metavar="EDGES")
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()}; choose from {', '.join(PARTS)}")

    parts, sizes = given.parts or list(PARTS), (given.small, given.large)
    folders = [planted(given.work.resolve(), edges, FEATURES) for edges in sizes]
    for folder in folders:
        prepare(folder, parts)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sbmcd.estimator", "sbmcd.workflows.fit"])
    print_header("Job", *(f"{way}, {edges:,} edges" for edges in sizes for way in ("CLI", "API")))
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as callers:
        for part in parts:
            for small, large in zip(*map(PARTS[part], sizes), strict=True):
                cells = both_ways(small, folders[0], callers) + both_ways(
                    large, folders[1], callers
                )
                print_row(small.name, *cells)


if __name__ == "__main__":
    main()
