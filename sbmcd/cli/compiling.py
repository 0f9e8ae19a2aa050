"""Tells the user why a first run is slow."""

from contextlib import AbstractContextManager

from numba.core import event

from sbmcd.core.observer import Observer


class _Announcer(event.Listener):
    def __init__(self, observer: Observer) -> None:
        self._observer, self._said = observer, False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            self._said = True
            self._observer.note("Compiling for this machine. Later runs reuse the result.")

    def on_end(self, _: event.Event) -> None:
        pass


def announcing_compilation(observer: Observer) -> AbstractContextManager[object]:
    """One note when numba compiles in this block, and none when it only reads its cache."""
    return event.install_listener("numba:compile", _Announcer(observer))
