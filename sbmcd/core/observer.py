"""How long work tells its caller what is happening, without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Observer:
    """Hears of a run's progress. This base class ignores it all; the command line shows it."""

    def note(self, message: str) -> None:
        """Something that was read, assumed, merged or dropped, as one short sentence."""

    @contextmanager
    def stage(self, title: str, steps: int | None = None) -> Iterator[Callable[[], None]]:
        """A stretch of work. Call what it yields once per step."""
        yield lambda: None


SILENT = Observer()
