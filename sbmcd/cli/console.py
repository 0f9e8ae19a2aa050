"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sbmcd.core.observer import Observer


def say(message: str) -> None:
    """Print to standard error, with any control character in users' text made visible."""
    shown = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)
    print("".join(shown), file=sys.stderr, flush=True)


class Terminal(Observer):
    """Prints notes, and draws progress bars when standard error is a terminal."""

    def note(self, message: str) -> None:
        say(message)

    @contextmanager
    def stage(self, title: str, steps: int | None = None) -> Iterator[Callable[[], None]]:
        if not sys.stderr.isatty():
            yield lambda: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            task = bars.add_task(title, total=steps)
            yield lambda: bars.advance(task)
