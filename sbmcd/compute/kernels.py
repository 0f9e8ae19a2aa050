"""Compiles functions with numba, and caches them for as long as their code stays the same."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"(?m)^\s*from sbmcd([\w.]*) import (\([^)]*|.*)")


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with a cache, unless numba finds no folder to write to.

    numba checks only a kernel's own file, yet compiles in the functions and constants of others.
    It names the cached code after the function, so that name gains a digest of all those files.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return decorate


@cache
def _digest(file: Path) -> str:
    """Of a file and all of the package that it imports, directly or not."""
    files, digest = [file] if file.is_file() else [], hashlib.sha256()
    for each in files:
        text, imported = _read(each)
        digest.update(text)
        files += [other for other in imported if other not in files]
    return digest.hexdigest()[:12]


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    text, places = file.read_bytes(), []
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        places += [place, *(place / name for name in re.findall(r"\w+", names.decode()))]
    files = (place.with_suffix(".py") for place in dict.fromkeys(places))
    return text, [file for file in files if file.is_file()]
