"""What graph `generate` plants."""

from dataclasses import dataclass
from typing import Any, Self

from sbmcd.config.option import Options, option
from sbmcd.errors import InputError

USUAL_DEGREE = 48

_TABLE_5_NODES = 2000
_TABLE_5_ARCS = {
    "sbm": {4: 202_102, 8: 150_648, 16: 96_436, 32: 56_526},
    "osbm": {4: 240_242, 8: 196_510, 16: 132_976, 32: 72_422},
}

PRESETS: dict[str, dict[str, Any]] = {
    f"{family}-{k}": {
        "k": k,
        "nodes": _TABLE_5_NODES,
        "avg_degree": arcs / _TABLE_5_NODES,
        "overlap": 0.3 if family == "osbm" else 0.0,
        "feature_dim": 100,
    }
    for family, rows in _TABLE_5_ARCS.items()
    for k, arcs in rows.items()
}


@dataclass(frozen=True)
class GenerateOptions(Options):
    """A degree-corrected stochastic block model. Only `create` applies a preset."""

    k: int = option(16, "Number of communities.", metavar="K", low=1)
    nodes: int = option(2000, "Number of nodes.", metavar="N", low=2, high=2**31 - 1)
    avg_degree: float | None = option(
        None,
        f"Mean degree. By default {USUAL_DEGREE}, or less where the communities are small.",
        metavar="D",
        above=0,
    )
    mixing: float = option(0.3, "Share of edges placed at random.", metavar="MU", low=0, high=1)
    overlap: float = option(
        0.0, "Share of nodes that are in two communities.", metavar="SHARE", low=0, high=1
    )
    feature_dim: int = option(
        16, "Gaussian features per node; 0 for none.", metavar="D", low=0, high=100_000
    )
    degree_exponent: float = option(
        2.5, "Exponent of the degrees' power law.", metavar="GAMMA", low=2
    )
    preset: str | None = option(None, "A graph of the paper's Table 5.", choices=tuple(PRESETS))
    seed: int = option(0, "Seed of the random numbers.", metavar="N", low=0)

    @classmethod
    def create(cls, **given: Any) -> Self:
        return cls(**PRESETS.get(given.get("preset", ""), {}) | given)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nodes < 2 * self.k:
            raise InputError(
                f"--k {self.k} needs at least {2 * self.k} nodes, two per community. "
                "Lower --k or raise --nodes."
            )
        if self.overlap and self.k == 1:
            raise InputError("--overlap needs at least two communities. Raise --k.")
        if self.avg_degree and self.avg_degree > self.nodes - 1:
            raise InputError(
                f"--avg-degree must be at most {self.nodes - 1} with {self.nodes} nodes, "
                f"not {self.avg_degree:g}."
            )
        if self.edges == 0:
            raise InputError("The graph would have no edge. Raise --avg-degree or --nodes.")

    @property
    def edges(self) -> int:
        """The exact number of edges. Unless told, it leaves 40% of a community's pairs unlinked."""
        room = 0.6 * (self.nodes / self.k - 1) / max(1 - self.mixing, 1 / self.k)
        return round(self.nodes * (self.avg_degree or min(USUAL_DEGREE, room)) / 2)
