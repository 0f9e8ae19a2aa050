"""A loss from outside the package. Only training imports one; a model never does."""

import functools
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor

from sbmcd.catalog import UNNAMED_LOSS
from sbmcd.errors import InputError


def import_loss(name: str) -> Callable[..., Tensor]:
    """The function `module:function`, from Python's path or else the current folder.

    Its failures become errors that say where it failed.
    """
    if name == UNNAMED_LOSS:
        raise InputError(
            "A loaded model does not name its own loss, since a file must not choose code to run. "
            "To train again, give the loss as module:function."
        )
    folder = str(Path.cwd())
    sys.path.append(folder)
    try:
        function = resolve_name(name)
        inspect.signature(function).bind("memberships", "graph")
    except Exception as error:
        raise InputError(
            f"Cannot use --loss {name}: {_cause(error)}. It must name a function of "
            "(memberships, graph), in a module on Python's path or in this folder, without .py."
        ) from error
    finally:
        sys.path.remove(folder)

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Tensor:
        try:
            value = function(*arguments, **options)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:
            raise InputError(f"--loss {name} failed: {_cause(error)}.") from error
        if not isinstance(value, Tensor) or value.numel() != 1:
            raise InputError(f"--loss {name} must return a tensor of one number. Sum its terms.")
        if torch.is_grad_enabled() and not value.requires_grad:
            raise InputError(
                f"--loss {name} has no gradient. Compute it from the memberships with torch, "
                "without detach, item or argmax."
            )
        return value.reshape(())

    return checked


def _cause(error: Exception) -> str:
    """The error, with the line of the user's code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    loader = ("<frozen", str(Path(inspect.__file__).parent))
    own = next((frame for frame in frames if not frame.filename.startswith(loader)), None)
    place = f" at {own.filename}, line {own.lineno}" if own else ""
    return f"{type(error).__name__}{place}: {str(error).rstrip('.')}"
