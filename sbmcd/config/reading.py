"""How input files are read."""

from dataclasses import dataclass
from functools import partial

from sbmcd.config.option import Options, option

_reading = partial(option, panel="Reading files")


@dataclass(frozen=True)
class ReadOptions(Options):
    """The flags of every command that reads a graph."""

    directed: bool = _reading(False, "Edges point from source to target.")
    source: str | None = _reading(None, "Column of an edge's first node.", metavar="COL")
    target: str | None = _reading(None, "Column of an edge's second node.", metavar="COL")
    weight: str | None = _reading(None, "Column of edge weights.", metavar="COL")
