"""Runs trials through `sbmcd compare`'s workflow, and keeps each as a line of JSON."""

import json
import os
import sys
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

from benchmarks.paper.graphs import OVERLAPPING, Labelled, Sources
from benchmarks.paper.plan import Flags, Run
from sbmcd.config.fit import Machine
from sbmcd.workflows.compare import compare


@dataclass(frozen=True)
class Outcome:
    nmi: float
    """Times 100, as is `f1`. Both take their overlapping form where the truth overlaps."""
    f1: float
    k: int
    epochs: int
    seconds: float
    """Of the epochs alone, by the clock."""
    cpu_share: float
    """The process's CPU time over the clock's, for the whole trial."""


class Results:
    """The trials that were run with these flags."""

    def __init__(self, outcomes: dict[Run, Outcome], flags: Flags = ()) -> None:
        self._flags, self._trials = flags, defaultdict(dict)
        for run, outcome in outcomes.items():
            self._trials[replace(run, seed=0)][run.seed] = outcome

    def of(self, run: Run) -> dict[int, Outcome]:
        """By seed."""
        return self._trials.get(run.changed(self._flags), {})


def read_log(path: Path) -> dict[Run, Outcome]:
    """A last line that was cut short is left out."""
    outcomes = {}
    for line in _whole_lines(path).splitlines():
        run, outcome = json.loads(line)
        outcomes[Run(**run | {"flags": tuple(map(tuple, run["flags"]))})] = Outcome(**outcome)
    return outcomes


def run_missing(runs: list[Run], sources: Sources, machine: Machine, log: Path) -> None:
    done = read_log(log)
    missing = [run for run in runs if run not in done]
    if missing and log.exists():
        os.truncate(log, len(_whole_lines(log)))
    for name, group in groupby(missing, lambda run: run.graph):
        labelled = sources.loader(name)()
        for run in group:
            line = json.dumps([asdict(run), asdict(_measure(run, labelled, machine))])
            with log.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
            print(line, file=sys.stderr)


def _whole_lines(path: Path) -> bytes:
    content = path.read_bytes() if path.exists() else b""
    return content[: content.rfind(b"\n") + 1]


def _measure(run: Run, labelled: Labelled, machine: Machine) -> Outcome:
    clock, cpu = time.perf_counter(), time.process_time()
    (trial,) = compare(*labelled, run.comparison(), machine, finished={})
    share = (time.process_time() - cpu) / (time.perf_counter() - clock)
    nmi = trial.scores["onmi" if run.graph in OVERLAPPING else "nmi"]
    f1, k = trial.scores["pairwise_f1"], trial.scores["k"]
    return Outcome(100 * nmi, 100 * f1, k, trial.epochs, trial.seconds, share)
