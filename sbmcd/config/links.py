"""Which pairs `links` reports."""

from dataclasses import dataclass

from sbmcd.config.option import Options, option
from sbmcd.errors import InputError

DEFAULT_MISSING = 100


@dataclass(frozen=True)
class LinkOptions(Options):
    pairs: str | None = option(None, "Score the pairs of nodes in this table.", metavar="FILE")
    missing: int | None = option(
        None,
        f"List the N likeliest pairs that have no edge. The default, with N = {DEFAULT_MISSING}.",
        metavar="N",
        low=1,
    )
    surprising: int | None = option(None, "List the N least likely edges.", metavar="N", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if [self.pairs, self.missing, self.surprising].count(None) < 2:
            raise InputError("Give only one of --pairs, --missing and --surprising.")
