"""An observer that remembers, for the report and the Python API."""

from sbmcd.core.observer import SILENT, Observer


class Notebook(Observer):
    """Keeps the notes, and passes everything on to another observer."""

    def __init__(self, listener: Observer = SILENT) -> None:
        self.notes: list[str] = []
        self._listener = listener
        self.stage = listener.stage  # type: ignore[method-assign]

    def note(self, message: str) -> None:
        self.notes.append(message)
        self._listener.note(message)
