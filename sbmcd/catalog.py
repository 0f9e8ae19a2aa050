"""Losses and encoders as plain rows, so that they can be listed without importing torch."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sbmcd.errors import InputError

LOSS_OPTIONS = ("regularizer", "negatives", "balanced", "markov_time", "activation", "latent")
"""The settings that only some losses read."""
UNNAMED_LOSS = "outside"
"""What a loaded model says in place of `module:function`, so that a file can name no code."""


@dataclass(frozen=True)
class LossRow:
    """A loss, with what the rest of the program needs to know of it."""

    function: str
    """Where it lives, as `module:function`."""
    about: str
    binary: bool = False
    """Its likelihood is over 0 and 1, so the paper's form of it cannot use weights."""
    activation: str = "softmax"
    """What the network's output passes through when there is no start."""
    options: tuple[str, ...] = ()
    """Which of `LOSS_OPTIONS` it reads."""
    block_model: bool = False
    """It is a block model's: it takes a term for negative ties, and without a start, loops."""
    variational: bool = False
    """It is a whole autoencoder, which trains without a start and decodes edges itself."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Its published settings, which hold under either preset."""


class _Losses(dict[str, LossRow]):
    """The built-in losses. Looking up `module:function` gives a row too, and imports nothing."""

    def __missing__(self, name: str) -> LossRow:
        if name != UNNAMED_LOSS and not re.fullmatch(r"[\w.]+:[\w.]+", name):
            raise InputError(
                f"--loss must be one of {', '.join(self)}, or module:function, not {name}."
            )
        return LossRow(name, "a loss from outside", options=LOSS_OPTIONS)


_SBM, _BASELINES = "sbmcd.neural.losses.sbm", "sbmcd.neural.losses.baselines"
_likelihood = partial(LossRow, options=("regularizer", "negatives", "balanced"), block_model=True)
_pairwise = partial(LossRow, binary=True, options=("negatives",))

PAPER_LOSSES = {
    "bernoulli": _likelihood(f"{_SBM}:bernoulli", "Bernoulli SBM (Eq. 12)", binary=True),
    "poisson": _likelihood(f"{_SBM}:poisson", "Poisson SBM (Eq. 10)"),
    "bernoulli-dc": _likelihood(
        f"{_SBM}:bernoulli_dc", "degree-corrected Bernoulli SBM", binary=True
    ),
    "poisson-dc": _likelihood(f"{_SBM}:poisson_dc", "degree-corrected Poisson SBM"),
    "match": LossRow(
        f"{_SBM}:match", "graph matching (Eq. 15)", options=("regularizer",), block_model=True
    ),
    "nocd": _pairwise(f"{_BASELINES}:nocd", "Bernoulli-Poisson (Eq. 17)", activation="relu"),
    "link": _pairwise(f"{_BASELINES}:link", "link prediction (Eq. 18)", activation="none"),
    "dmon": LossRow(f"{_BASELINES}:dmon", "modularity (Eq. 20)", options=("regularizer",)),
    "mincut": LossRow(f"{_BASELINES}:mincut", "minimum cut (Eq. 24)"),
    "markov": LossRow(
        f"{_BASELINES}:markov",
        "Markov stability (Eq. 22)",
        activation="relu",
        options=("markov_time",),
    ),
}

_AUTOENCODERS = "sbmcd.neural.variational.models"
_variational = partial(
    LossRow, binary=True, activation="none", options=("negatives", "latent"), variational=True
)
_PUBLISHED = {"hidden": 32, "learning_rate": 0.01, "weight_decay": 0.0, "refine": False}

LOSSES = _Losses(
    PAPER_LOSSES,
    vgae=_variational(
        f"{_AUTOENCODERS}:VGAE",
        "variational graph autoencoder",
        settings=_PUBLISHED | {"encoder": "plaingcn", "latent": 16, "epochs": 200, "dropout": 0.0},
    ),
    dglfrm=_variational(
        f"{_AUTOENCODERS}:DGLFRM",
        "deep generative latent feature relational model",
        settings=_PUBLISHED | {"latent": 50, "epochs": 500, "dropout": 0.5},
    ),
)

ENCODERS = {
    "gcn": "sbmcd.neural.encoders.gcn:GCN",
    "skipgcn": "sbmcd.neural.encoders.skipgcn:SkipGCN",
    "sage": "sbmcd.neural.encoders.projected:SAGE",
    "gat": "sbmcd.neural.encoders.gat:GAT",
    "gin": "sbmcd.neural.encoders.projected:GIN",
    "plaingcn": "sbmcd.neural.encoders.plaingcn:PlainGCN",
}
