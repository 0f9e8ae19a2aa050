"""Losses and encoders as plain rows, so that they can be listed without importing torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LossRow:
    """A loss, with what the rest of the program needs to know of it."""

    function: str
    """Where it lives, as `module:function`."""
    about: str
    binary: bool = False
    """Its likelihood is over 0 and 1, so the paper's form of it cannot use weights."""


_SBM = "sbmcd.neural.losses.sbm"

LOSSES = {
    "bernoulli": LossRow(f"{_SBM}:bernoulli", "Bernoulli SBM (Eq. 12)", binary=True),
    "poisson": LossRow(f"{_SBM}:poisson", "Poisson SBM (Eq. 10)"),
    "bernoulli-dc": LossRow(f"{_SBM}:bernoulli_dc", "degree-corrected Bernoulli SBM", binary=True),
    "poisson-dc": LossRow(f"{_SBM}:poisson_dc", "degree-corrected Poisson SBM"),
    "match": LossRow(f"{_SBM}:match", "graph matching (Eq. 15)"),
}

ENCODERS = {"gcn": "sbmcd.neural.encoders.gcn:GCN"}
