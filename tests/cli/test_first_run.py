import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sbmcd

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX users and modes")

# One small kernel in the place of the real ones, which take many seconds to compile.
KERNEL = """
import numba

@numba.njit(cache=True)
def double(number):
    return 2 * number
"""
RUN = """
import numba
from sbmcd.blockmodel.tiny import double
from sbmcd.cli.compiling import announcing_compilation
from sbmcd.cli.console import Terminal

with announcing_compilation(Terminal()):
    print(double(21), double(0.5))
"""


@pytest.fixture
def read_only(tmp_path):
    """An install and a home where no folder can be made, even by root: a file is in the way."""
    package = tmp_path / "sbmcd"
    shutil.copytree(Path(sbmcd.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*"))
    (package / "blockmodel" / "tiny.py").write_text(KERNEL)
    (package / "blockmodel" / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "temporary").mkdir()
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    environment = kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}

    def run(code):
        command = [sys.executable, "-c", code]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def test_a_read_only_install_compiles_once_and_says_so(read_only):
    first, second = read_only(RUN), read_only(RUN)
    assert first.stdout == second.stdout == "42 1.0\n"
    assert first.stderr.count("Compiling") == 1 and not second.stderr


def test_kernels_are_not_kept_in_a_folder_that_others_can_write(read_only, tmp_path):
    shared = tmp_path / "temporary" / f"sbmcd-kernels-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    chosen = Path(
        read_only("import os, sbmcd; print(os.environ['NUMBA_CACHE_DIR'])").stdout.strip()
    )
    assert chosen != shared and chosen.parent == shared.parent and not chosen.exists()
