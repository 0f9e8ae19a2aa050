"""What a comparison can be told: the flags of a fit, with lists of losses and encoders."""

from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

from sbmcd.catalog import LOSSES, PAPER_LOSSES
from sbmcd.config.fit import Settings
from sbmcd.config.option import Options, option
from sbmcd.errors import InputError

TRIALS, PAPER_TRIALS = 3, 10
_SHARE = 0.2
_compared = partial(option, panel="Comparison")

# Each is None until given, so that every run's own preset can fill it in.
FitFlags: Any = make_dataclass(
    "FitFlags",
    [
        (item.name, item.type, field(default=None, metadata=item.metadata))
        for item in fields(Settings)
        if item.name not in ("loss", "encoder", "trials", "hierarchy", "split")
    ],
    bases=(Options,),
    frozen=True,
)


@dataclass(frozen=True)
class Comparison(FitFlags):
    losses: str | None = _compared(
        None, "Names, or module:function. Default: the paper's ten.", metavar="A,B"
    )
    encoders: str | None = _compared(None, "Names. Default: each loss's own.", metavar="A,B")
    trials: int | None = _compared(
        None, f"Seeds for each row. Default: {TRIALS}; paper: {PAPER_TRIALS}.", metavar="N", low=1
    )
    validation_share: float = _compared(
        _SHARE, "Paper: share of the nodes that decide when to stop.", metavar="P", above=0
    )
    test_share: float = _compared(
        _SHARE, "Paper: share of the nodes that are hidden, then scored.", metavar="P", above=0
    )
    stop_on: str = _compared(
        "modularity",
        "Paper: what the validation nodes judge by. Modularity also picks the weights to keep.",
        choices=("modularity", "loss"),
    )

    @cached_property
    def rows(self) -> list[Settings]:
        """Each loss with each encoder. A loss's own flag goes only to the losses that read it."""
        given = {item.name: getattr(self, item.name) for item in fields(FitFlags)}
        given = {name: value for name, value in given.items() if value is not None}
        losses = list(PAPER_LOSSES) if self.losses is None else _names(self.losses)
        # A flag that no loss reads goes to all, to be refused with the reason.
        read = {name for loss in losses for name in LOSSES[loss].options}
        rows = []
        encoders = [{"encoder": name} for name in _names(self.encoders or "")] or [{}]
        for loss, encoder in product(losses, encoders):
            others = read.difference(LOSSES[loss].options)
            own = {name: value for name, value in given.items() if name not in others}
            rows.append(Settings.create(loss=loss, **encoder, **own))
        return rows

    @property
    def is_inductive(self) -> bool:
        """Whether the paper's protocol applies."""
        return self.preset == "paper"

    @property
    def runs(self) -> list[Settings]:
        """Every row's first trial comes before any second, so that stopping early is fair."""
        trials = self.trials or (PAPER_TRIALS if self.is_inductive else TRIALS)
        return [replace(row, seed=row.seed + trial) for trial in range(trials) for row in self.rows]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.rows:
            raise InputError("Nothing to compare. Name a loss in --losses.")
        if self.validation_share + self.test_share >= 1:
            raise InputError("--validation-share and --test-share leave no nodes to train on.")
        if not self.is_inductive and {self.validation_share, self.test_share} != {_SHARE}:
            raise InputError("Only --preset paper splits the nodes. Add it, or drop the shares.")
        if self.stop_on != Comparison.stop_on and not any(row.stops_early for row in self.rows):
            raise InputError(
                "--stop-on tunes early stopping, which only --preset paper without --epochs has. "
                "Leave it out."
            )


def _names(listed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))
