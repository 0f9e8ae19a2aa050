"""Community detection with a graph neural network and a stochastic block model loss."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sbmcd import forks
from sbmcd.errors import InputError, SbmcdError

if TYPE_CHECKING:
    from sbmcd.api import generate, read_communities, read_graph, score
    from sbmcd.estimator import CommunityDetector

__version__ = "0.2.0.dev0"
__all__ = [
    "CommunityDetector",
    "InputError",
    "SbmcdError",
    "generate",
    "read_communities",
    "read_graph",
    "score",
]

forks.watch()


def __getattr__(name: str) -> Any:
    """The API loads at its first use, so that the command line starts without NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'sbmcd' has no attribute '{name}'")
    module = "estimator" if name == "CommunityDetector" else "api"
    return getattr(import_module(f"sbmcd.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
