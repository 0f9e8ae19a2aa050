"""Writes files so that a failure leaves what was there before."""

import errno
import io
import os
import secrets
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sbmcd.errors import InputError, SbmcdError

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_drafts: set[Path] = set()


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would destroy another file."""
    taken = {_identity(path, 0): "an input" for path in inputs if path is not None}
    for path in outputs:
        if path is None:
            continue
        try:
            fault = None if path == "-" else _why_unwritable(path)
        except OSError as error:
            fault = error.strerror
        identity = _identity(path, 1)
        if identity is not None and identity in taken:
            fault = f"it is also {taken[identity]}"
        if fault:
            raise InputError(f"Cannot write '{path}': {fault}. Choose another path.")
        taken[identity] = "another output"


@contextmanager
def atomic_output(path: str | None) -> Iterator[BinaryIO]:
    """A file that replaces `path` only if the block ends well. None or `-` is standard output.

    Pipes and devices are written directly; one whose reader has gone ends the block quietly.
    """
    if path is None or path == "-":
        sys.stdout.flush()
        with suppress(BrokenPipeError), _open(sys.stdout.fileno(), "w", "standard output") as file:
            yield file
    elif _is_stream(path):
        with suppress(BrokenPipeError), _open(path, "a", path) as file:
            yield file
    else:
        target = Path(path).resolve()
        draft = target.with_name(f".sbmcd-{secrets.token_hex(6)}.tmp")
        with _removed_at_the_end(draft):
            with _open(draft, "x", path) as file:
                with suppress(OSError):
                    shutil.copymode(target, draft)
                yield file
                with _writing(path):
                    os.fsync(file.fileno())
            with _writing(path):
                draft.replace(target)


@contextmanager
def _removed_at_the_end(draft: Path) -> Iterator[None]:
    """Also if SIGTERM or SIGHUP ends the process. They still do so, unless they have a handler."""

    def end(number: int, _: object) -> None:
        for each in list(_drafts):
            each.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    in_main = threading.current_thread() is threading.main_thread()
    fatal = [n for n in _ENDINGS if in_main and signal.getsignal(n) == signal.SIG_DFL]
    _drafts.add(draft)
    try:
        for number in fatal:
            signal.signal(number, end)
        yield
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


class _Unbuffered(io.BufferedWriter):
    """Meets a full disk at the write, while every other output is still a draft."""

    shown: str

    def write(self, data: Any) -> int:
        with _writing(self.shown):
            try:
                count = super().write(data)
                self.flush()
            except OSError as error:
                # This is how Windows reports a pipe whose reader has gone.
                if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(self.fileno()).st_mode):
                    raise BrokenPipeError from error
                raise
        return count

    def close(self) -> None:
        with suppress(OSError):  # anything unwritten has been reported already
            super().close()


def _open(where: Path | str | int, mode: str, shown: str) -> _Unbuffered:
    """By `open`, which unlike `FileIO` gives UTF-8 to a Windows console as text."""
    with _writing(shown):
        file = _Unbuffered(open(where, f"{mode}b", 0, closefd=not isinstance(where, int)))  # noqa: SIM115
    file.shown = shown
    return file


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SbmcdError(f"Cannot write {name}: {error.strerror}.") from error


def _is_stream(path: str) -> bool:
    """`/dev/stdout` is one even when the shell has pointed it at a file."""
    place = Path(path).absolute()
    descriptor = str(place).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return descriptor or (place.exists() and not place.is_file())


def _why_unwritable(path: str) -> str | None:
    target = Path(os.path.realpath(path))
    if target.is_dir() or path.endswith(("/", os.sep)):
        return "it is a folder"
    if Path(path).exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    if _is_stream(path):
        return None
    if not target.parent.is_dir():
        return "its folder does not exist"
    return None if os.access(target.parent, os.W_OK | os.X_OK) else "its folder is read-only"


def _identity(path: str, standard: int) -> tuple[int, int] | str | None:
    """The same for all names of one file; None for a device, which many may share."""
    with suppress(OSError):
        status = os.fstat(standard) if path == "-" else Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_ino:  # 0 for every file on some network drives
            return status.st_dev, status.st_ino
    return f"<{standard}>" if path == "-" else os.path.normcase(os.path.realpath(path))
