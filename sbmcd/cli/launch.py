"""A command's part in a job of several processes, as `torchrun` starts them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from sbmcd.cli.startup import importing
from sbmcd.errors import InputError

if TYPE_CHECKING:
    from sbmcd.neural.world import World

_SHARDED = ("fit", "predict")


def check_command(name: str | None) -> None:
    """Any other command would do all its work in every process, and write it as often."""
    if _has_company() and name not in _SHARDED:
        raise InputError(
            f"Only {' and '.join(_SHARDED)} run over several processes. "
            f"Run {name} without torchrun, or with WORLD_SIZE unset."
        )


def join(*inputs: str | None) -> World:
    """The processes that run this command on these files. Most often it is this one alone."""
    from sbmcd.neural.world import ALONE

    if not _has_company():
        return ALONE
    for path in filter(None, inputs):
        if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
            raise InputError(
                f"Several processes cannot all read {'standard input' if path == '-' else path}. "
                "Save it as a file that every machine has."
            )
    with importing():
        from sbmcd.neural.distributed import Processes

    return Processes()


def leave(world: World) -> bool:
    """Whether this process is to write the results, now that every process has done its part."""
    if world.size > 1:
        world.leave()
    return world.is_root


def _has_company() -> bool:
    size = os.environ.get("WORLD_SIZE", "")
    return size.isdecimal() and int(size) > 1 and {"RANK", "MASTER_ADDR"} <= os.environ.keys()
