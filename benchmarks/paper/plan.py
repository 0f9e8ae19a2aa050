"""The runs that each table and figure needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from benchmarks.paper.graphs import GRAPHS, MAG, OSBM, OVERLAPPING, REAL, SBM, SYNTHETIC
from sbmcd.catalog import LOSSES
from sbmcd.config.compare import Comparison
from sbmcd.config.fit import PAPER_WIDTH, PRESETS, Settings

SBM_LOSSES = ("bernoulli", "poisson", "bernoulli-dc", "poisson-dc", "match")
PAPER_LOSSES = ("mincut", "markov", "dmon", "link", "nocd", *SBM_LOSSES)
DEFAULT = "default"
"""In place of a loss: the default preset, with its own."""
ROWS = (*PAPER_LOSSES, DEFAULT)
ENCODERS = ("gcn", "sage", "gat", "gin", "skipgcn")

Flags = tuple[tuple[str, Any], ...]
_SYNTHETIC_HIDDEN = 250


@dataclass(frozen=True)
class Run:
    graph: str
    loss: str
    encoder: str = "gcn"
    flags: Flags = ()
    """Options of `compare` that depart from the paper's, in order of name."""
    seed: int = 0

    def changed(self, flags: Flags) -> Run:
        """The default preset stays as it is."""
        merged = tuple(sorted(dict(self.flags + flags).items()))
        return self if self.loss == DEFAULT else replace(self, flags=merged)

    def comparison(self) -> Comparison:
        given = {"encoders": self.encoder, "overlap": self.graph in OVERLAPPING}
        if self.loss == DEFAULT:
            given |= {"losses": Settings.loss}
        else:
            given |= {"losses": self.loss, "preset": "paper"}
            given |= {"hidden": _SYNTHETIC_HIDDEN} if self.graph in SYNTHETIC else {}
        return Comparison(**given | dict(self.flags), seed=self.seed, trials=1)


@dataclass(frozen=True)
class Grid:
    """Every loss, and the default preset, on these graphs with these encoders."""

    about: str
    graphs: tuple[str, ...]
    encoders: tuple[str, ...] = ("gcn",)

    def runs(self) -> Iterator[Run]:
        for graph, encoder, loss in product(self.graphs, self.encoders, ROWS):
            yield Run(graph, loss, encoder)


@dataclass(frozen=True)
class Sweep:
    """The SBM losses on the graphs of Table 1, at each value of one option (Appendix D)."""

    about: str
    option: str
    values: tuple[float, ...]
    usual: float
    """The value at which Table 1's runs serve."""

    @property
    def losses(self) -> list[str]:
        readers = [loss for loss in SBM_LOSSES if self.option in LOSSES[loss].options]
        return readers or list(SBM_LOSSES)

    def run(self, graph: str, loss: str, value: float) -> Run:
        return Run(graph, loss, flags=() if value == self.usual else ((self.option, value),))

    def runs(self) -> Iterator[Run]:
        return (self.run(*each) for each in product(SBM, self.losses, self.values))


PARTS: dict[str, Grid | Sweep] = {
    "table1": Grid("synthetic graphs", SBM),
    "table2": Grid("synthetic graphs with overlap", OSBM),
    "table3": Grid("real graphs", REAL),
    "table4": Grid("real graphs with overlap", MAG),
    "table7": Grid("real graphs, with skipgcn", REAL, ("skipgcn",)),
    "table8": Grid("encoders", SBM + REAL, ENCODERS),
    "table9": Grid("encoders, with overlap", OSBM + MAG, ENCODERS),
    "figure1": Grid("Synthetic graphs", SYNTHETIC),
    "figure2": Grid("Real graphs", REAL + MAG),
    "figure3": Sweep("Output width", "max_k", (4, 8, 16, PAPER_WIDTH, 40), PAPER_WIDTH),
    "figure4": Sweep(
        "Regulariser", "regularizer", (0.0, 0.1, 1.0, 10.0), PRESETS["paper"]["regularizer"]
    ),
    "figure5": Sweep("Non-edges per edge", "negatives", (0, 1, 3, 10), Settings.negatives),
}


def plan(parts: Iterable[str], seeds: Iterable[int], flags: Flags) -> list[Run]:
    """Every first trial comes before any second, and a graph's runs stay together."""
    runs = dict.fromkeys(run.changed(flags) for part in parts for run in PARTS[part].runs())
    by_graph = sorted(runs, key=lambda run: GRAPHS.index(run.graph))
    return [replace(run, seed=seed) for seed in seeds for run in by_graph]
