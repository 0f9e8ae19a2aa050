import argparse
import json
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from benchmarks import paper
from benchmarks.paper.figures import write_figures
from benchmarks.paper.graphs import GRAPHS, Sources
from benchmarks.paper.plan import ENCODERS, PARTS, ROWS, Run, plan
from benchmarks.paper.runs import Results, read_log, run_missing
from benchmarks.paper.tables import tables
from sbmcd.config.compare import PAPER_TRIALS, Comparison
from sbmcd.config.fit import Machine
from sbmcd.errors import SbmcdError

_PLANNED = {"losses", "encoders", "overlap", "preset", "seed", "trials"}
_CHANGEABLE = {item.name for item in fields(Comparison)} - _PLANNED


def flag(word: str) -> tuple[str, Any]:
    name, value = word.split("=")
    with suppress(ValueError):
        value = json.loads(value)
    return name.replace("-", "_"), value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.paper",
        description=paper.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("output", type=Path, metavar="OUT", help="the folder for the trials, tables and figures")
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--data", type=Path, help="holds a folder NAME or NOCD's NAME.npz for each real graph")
    add("--pyg", type=Path, help="where PyTorch Geometric keeps, or may download, its data sets")
    add("--trials", type=int, default=PAPER_TRIALS, help="how many seeds; 0 only reports")
    add("--seed", type=int, default=0, help="the first seed")
    for name, choices in (("graphs", GRAPHS), ("losses", ROWS), ("encoders", ENCODERS)):
        only = f"run only these, of {', '.join(choices)}"
        add(f"--{name}", nargs="+", choices=choices, default=choices, metavar="NAME", help=only)
    changes = "options of compare to change in the paper's rows, such as stop-on=loss"
    add("--set", nargs="+", type=flag, default=[], metavar="NAME=VALUE", help=changes)
    add("--device", default=Machine.device)
    add("--threads", type=int)
    return parser


def chosen_runs(arguments: argparse.Namespace, sources: Sources) -> list[Run]:
    seeds = range(arguments.seed, arguments.seed + arguments.trials)
    runs = [
        run
        for run in plan(arguments.parts or PARTS, seeds, tuple(arguments.set))
        if run.graph in arguments.graphs
        and run.loss in arguments.losses
        and run.encoder in arguments.encoders
    ]
    absent = {name for name in {run.graph for run in runs} if not sources.loader(name)}
    if absent:
        print("Skipped, as --data and --pyg lack them:", *sorted(absent), file=sys.stderr)
    return [run for run in runs if run.graph not in absent]


def main(words: list[str]) -> None:
    parser = make_parser()
    arguments = parser.parse_intermixed_args(words)
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    if unknown := set(dict(arguments.set)) - _CHANGEABLE:
        parser.error(f"--set cannot change {unknown.pop()}")
    folder, sources = arguments.output, Sources(arguments.data, arguments.pyg)
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "runs.jsonl"
    try:
        machine = Machine(arguments.device, arguments.threads)
        run_missing(chosen_runs(arguments, sources), sources, machine, log)
    except SbmcdError as error:
        parser.error(str(error))
    finally:
        results = Results(read_log(log), tuple(arguments.set))
        (folder / "tables.md").write_text(tables(results), encoding="utf-8")
        write_figures(results, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
