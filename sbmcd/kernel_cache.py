"""Finds numba a folder for its compiled kernels, where its own choices are all read-only.

numba tries `NUMBA_CACHE_DIR`, then `__pycache__` beside the source, then the user's cache folder,
and refuses to define a cached kernel if it can write to none.
"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path


def provide_folder() -> None:
    """Call this before a kernel is defined. It changes nothing where numba can manage alone."""
    usual = [Path(__file__).with_name("blockmodel") / "__pycache__", _user_folder()]
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        usual.insert(0, Path(given))
    if os.name != "posix" or any(map(_is_writable, usual)):
        return
    with suppress(OSError):  # the commands without kernels still work
        os.environ["NUMBA_CACHE_DIR"] = _private_folder()
        if numba := sys.modules.get("numba"):
            numba.config.reload_config()


def _user_folder() -> Path:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises for an unknown user)
    if sys.platform == "darwin":
        return home / "Library/Caches/numba"
    return Path(os.environ.get("XDG_CACHE_HOME", home / ".cache"), "numba")


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK | os.X_OK)
    return False


def _private_folder() -> str:
    """numba runs what it finds there, so no other user may have been able to write to it."""
    import atexit
    import shutil
    import tempfile

    lasting = Path(tempfile.gettempdir(), f"sbmcd-kernels-{os.getuid()}")
    with suppress(FileExistsError):
        lasting.mkdir(0o700)
    status = lasting.lstat()
    if status.st_uid == os.getuid() and stat.filemode(status.st_mode) == "drwx------":
        return str(lasting)
    fresh = tempfile.mkdtemp(prefix="sbmcd-kernels-")
    atexit.register(shutil.rmtree, fresh, ignore_errors=True)
    return fresh
