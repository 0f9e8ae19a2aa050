"""What the speed benchmarks share: timed processes, planted graphs and Markdown rows.

Nothing large is imported here, since a child's peak memory starts from that of its parent.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SBMCD = (sys.executable, "-m", "sbmcd")
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    out: str = ""
    err: str = ""

    @property
    def compiled(self) -> bool:
        return "Compiling" in self.err

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def run_once(*command: object, **popen: object) -> Run:
    """The wall time and peak memory of a whole process, which must succeed."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen(words, stdout=out, stderr=err, **popen)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        run = Run(seconds, usage.ru_maxrss * RSS_UNIT / 1e9, out.read(100_000), err.read())
    if process.returncode:
        raise RuntimeError(f"{shlex.join(words)} ended with {process.returncode}:\n{run.err}")
    return run


def measure(*command: object, repeats: int = 1) -> Run:
    """The quickest of so many runs, not counting one that had to compile."""
    runs = [run_once(*command) for _ in range(repeats)]
    if runs[-1].compiled:
        runs.append(run_once(*command))
    return min(runs, key=lambda run: run.seconds)


def planting(edges: int, features: int = 0, overlap: float = 0, seed: int = 0) -> dict[str, float]:
    """Options for a graph of mean degree 20 with 40% of its edges random. k is 64 if that fits."""
    nodes = edges // 10
    shape = {"k": min(64, nodes // 100), "nodes": nodes, "avg_degree": 20, "mixing": 0.4}
    return shape | {"feature_dim": features, "overlap": overlap, "seed": seed}


def flags(options: dict[str, object]) -> list[str]:
    """The API's keywords as the command line's flags."""
    named = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    return [name if value is True else f"{name}={value}" for name, value in named.items()]


def planted(work: Path, edges: int, features: int = 0, overlap: float = 0, seed: int = 0) -> Path:
    """The folder of that graph, which is generated at its first use."""
    folder = work / f"planted-{edges}-{features}-{overlap}-{seed}"
    if not (folder / ("features.tsv" if features else "labels.tsv")).exists():
        run_once(*SBMCD, "generate", *flags(planting(edges, features, overlap, seed)), "-o", folder)
    return folder


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
