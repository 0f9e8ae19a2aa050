"""Messages and progress bars, on standard error."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sbmcd.core.observer import Observer
from sbmcd.core.text import visible

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: str) -> None:
    """Print to standard error, with any control character in users' text made visible.

    Once nobody reads the messages, as after `2>&1 | head`, the command goes on without them.
    """
    try:
        print("\n".join(map(visible, message.split("\n"))), file=sys.stderr, flush=True)
    except OSError:
        with Path(os.devnull).open("wb") as nowhere:  # Python would fail again as it exits.
            os.dup2(nowhere.fileno(), sys.stderr.fileno())


class Terminal(Observer):
    """Prints notes, and draws progress bars when standard error is a terminal."""

    def note(self, message: str) -> None:
        say(message)

    @contextmanager
    def stage(self, title: str, steps: int | None = None) -> Iterator[Callable[[], None]]:
        if not sys.stderr.isatty():
            yield lambda: None
            return
        bars = self._bars
        with ExitStack() as ending:
            if not bars.tasks:  # a stage inside another adds a line to the same display
                ending.enter_context(bars)
            task = bars.add_task(title, total=steps, left="left" if steps else "")
            ending.callback(bars.remove_task, task)
            yield lambda: bars.advance(task)

    @cached_property
    def _bars(self) -> Progress:
        """The stage and the time spent; where it has steps, the share done and the time left."""
        from rich import progress
        from rich.console import Console

        return progress.Progress(
            "{task.description}",
            progress.TimeElapsedColumn(),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            "{task.fields[left]}",
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
