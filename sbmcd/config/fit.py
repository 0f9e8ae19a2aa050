"""What a fit can be told, and the two presets."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from sbmcd.catalog import ENCODERS, LOSS_OPTIONS, LOSSES
from sbmcd.config.option import Options, flag, option
from sbmcd.errors import InputError

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "hidden": 500,
        "learning_rate": 1e-4,
        "weight_decay": 1e-4,
        "regularizer": 1.0,
        "refine": False,
    },
}
DEFAULT_EPOCHS = 50
PAPER_WIDTH = 25
_OF_LEVELS = "hierarchy", "level", "max_size", "split"

_answer = partial(option, panel="Communities")
_research = partial(option, panel="Research (--preset paper has defaults of its own)")
_machine = partial(option, panel="Machine")


@dataclass(frozen=True)
class Machine(Options):
    """Where a job runs. A model does not depend on it."""

    device: str = _machine("auto", "Where the network runs.", choices=("auto", "cpu", "cuda"))
    threads: int | None = _machine(None, "CPU threads. Default: all.", metavar="N", low=1)


@dataclass(frozen=True)
class Settings(Options):
    """Everything that shapes a fit. Build it with `create`, which applies the preset."""

    k: int | None = _answer(
        None, "Find exactly K communities. Default: infer how many.", metavar="K", low=1
    )
    max_k: int | None = _answer(None, "Find at most K communities.", metavar="K", low=1)
    min_size: int = _answer(1, "Fewest nodes in a community.", metavar="N", low=1)
    resolution: float = _answer(
        1.0, "Find about R times as many communities as inferred.", metavar="R", above=0, high=1000
    )
    overlap: bool = _answer(False, "Let a node belong to several communities.")
    hierarchy: bool = _answer(False, "Give the nested levels too, as level_1, level_2, ...")
    level: int | None = _answer(
        None, "Make level N the answer; 1 is the coarsest.", metavar="N", low=1
    )
    max_size: int | None = _answer(
        None, "Split larger communities until none has more nodes.", metavar="N", low=1
    )
    split: int | None = _answer(
        None, "Split community C into its parts. The others keep their numbers.", metavar="C", low=0
    )
    structure: str = _answer(
        "assortative",
        "Whether a community's nodes link to each other, or merely link alike.",
        choices=("assortative", "general"),
    )
    trials: int = _answer(
        1, "Fit N times, keep the most typical run and report their agreement.", metavar="N", low=1
    )
    seed: int = _answer(0, "Seed of all random choices.", metavar="N", low=0)

    preset: str = _research("default", "The recipe.", choices=PRESETS)
    loss: str = _research(
        "poisson-dc",
        f"What the network minimises. One of: {', '.join(LOSSES)}; or your own module:function.",
        metavar="NAME",
    )
    encoder: str = _research("gcn", "The network.", choices=ENCODERS)
    node_inputs: str = _research(
        "auto",
        "What the network reads of a graph without features.",
        choices=("auto", "identity", "centralities", "deepwalk", "hope"),
    )
    epochs: int | None = _research(
        None,
        f"Train for exactly N epochs. Default: {DEFAULT_EPOCHS}; "
        "paper: up to --max-epochs, stopping early.",
        metavar="N",
        low=0,
    )
    max_epochs: int = _research(500, "Early stopping: the most epochs.", metavar="N", low=1)
    check_every: int = _research(5, "Early stopping: epochs between checks.", metavar="N", low=1)
    patience: int = _research(10, "Early stopping: checks without a gain.", metavar="N", low=1)
    layers: int = _research(2, "Layers of the network.", metavar="N", low=2, high=16)
    hidden: int = _research(32, "Width of the hidden layer.", metavar="N", low=1, high=16384)
    dropout: float = _research(0.5, "Share of inputs dropped.", metavar="P", low=0, high=0.99)
    learning_rate: float = _research(0.01, "Adam's step size.", metavar="X", above=0)
    weight_decay: float = _research(0.0, "Adam's weight decay.", metavar="X", low=0)
    regularizer: float = _research(0.0, "Alpha of Eq. 16, or of dmon.", metavar="X", low=0)
    negatives: int = _research(
        0, "Sample N non-edges per edge; 0 takes their expectation.", metavar="N", low=0, high=100
    )
    balanced: bool | None = _research(
        None, "Weigh all non-edges as much as all edges. Default: only under --preset paper."
    )
    markov_time: int = _research(1, "Steps of markov's walk.", metavar="T", low=1, high=1000)
    activation: str | None = _research(
        None, "What your own loss reads. Default: softmax.", choices=("softmax", "relu", "none")
    )
    latent: int = _research(
        16, "Length of a node's code in vgae; in dglfrm, 50.", metavar="K", low=1, high=1024
    )
    refine: bool = _research(True, "Refine the network's answer under the block model.")

    @classmethod
    def create(cls, **given: Any) -> Self:
        preset = PRESETS.get(given.get("preset", "default"), {})
        return cls(**preset | LOSSES[given.get("loss", cls.loss)].settings | given)

    @property
    def variational(self) -> bool:
        return LOSSES[self.loss].variational

    @property
    def has_start(self) -> bool:
        """Whether training begins from a clustering, and not from random weights."""
        return self.preset != "paper" and not self.variational

    @property
    def has_levels(self) -> bool:
        return self._changed(*_OF_LEVELS) is not None

    @property
    def most_epochs(self) -> int:
        if self.epochs is not None:
            return self.epochs
        return DEFAULT_EPOCHS if self.has_start else self.max_epochs

    @property
    def uses_network(self) -> bool:
        return self.most_epochs > 0 or not self.has_start

    @property
    def stops_early(self) -> bool:
        return self.epochs is None and not self.has_start

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k and self.max_k:
            raise InputError("--k and --max-k contradict each other. Give one of them.")
        if self.k and self.resolution != 1:
            raise InputError("--k and --resolution both set the number of communities. Give one.")
        if name := self._changed("min_size", "resolution", "structure"):
            self.require_start(flag(name))
        if self.overlap and self.structure == "general":
            raise InputError(
                "--overlap adds a node to the communities that it links to, which says nothing "
                "under --structure general. Give one of them."
            )
        self._check_levels()
        self._check_research()

    def require_start(self, given: str) -> None:
        if not self.has_start:
            recipe = f"--loss {self.loss}" if self.variational else "--preset paper"
            raise InputError(f"{given} shapes the start, and {recipe} has none. Give one of them.")

    def _check_levels(self) -> None:
        if name := self._changed(*_OF_LEVELS):
            self.require_start(flag(name))
            if self.overlap:
                raise InputError(f"{flag(name)} is for partitions. Give it or --overlap.")
        if (name := self._changed(*_OF_LEVELS[1:])) and (count := self._changed("k", "max_k")):
            raise InputError(f"{flag(name)} changes the number that {flag(count)} sets. Give one.")
        if (name := self._changed("max_size", "split")) and self.structure == "general":
            raise InputError(
                f"{flag(name)} splits a community by the edges inside it, which say nothing "
                "under --structure general. Give --hierarchy and --level instead."
            )
        if self.max_size and self.max_size < 2 * self.min_size - 1:
            raise InputError(
                f"{self.max_size + 1:,} nodes cannot be split into communities of "
                f"{self.min_size:,} or more. Raise --max-size, or lower --min-size."
            )

    def _check_research(self) -> None:
        """Refuses a flag that would change nothing."""
        reads = LOSSES[self.loss].options
        if name := self._changed(*(name for name in LOSS_OPTIONS if name not in reads)):
            readers = [loss for loss, row in LOSSES.items() if name in row.options]
            raise InputError(
                f"--loss {self.loss} has no use for {flag(name)}, which is for "
                f"{', '.join(readers) or 'a loss of your own'}. Leave it out, or change the loss."
            )
        if self.has_start and self.activation not in (None, "softmax"):
            raise InputError(
                "--activation needs --preset paper: after a start the network gives log odds, "
                "so every loss reads their softmax."
            )
        name = self._changed("max_epochs", "check_every", "patience")
        if name and self.variational:
            raise InputError(f"{self.loss} never stops early. Give --epochs, not {flag(name)}.")
        if name and not self.stops_early:
            raise InputError(
                f"{flag(name)} tunes early stopping, which only --preset paper without --epochs "
                "has. Leave it out, and set the length with --epochs."
            )

    def _changed(self, *names: str) -> str | None:
        """The first of these settings that is neither at its default nor at its preset's value."""
        for name in names:
            default = getattr(Settings, name)
            if getattr(self, name) not in (default, PRESETS[self.preset].get(name, default)):
                return name
        return None
