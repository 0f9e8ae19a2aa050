import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sbmcd

# Small kernels in the place of the real ones, which take many seconds to compile.
CALLEE = """
from sbmcd.compute.kernels import compiled

@compiled()
def factor():
    return {}
"""
KERNEL = """
from sbmcd.compute.callee import factor
from sbmcd.compute.kernels import compiled

@compiled()
def scaled(number):
    return factor() * number
"""
RUN = """
from sbmcd.cli.compiling import announcing_compilation
from sbmcd.cli.console import Terminal
from sbmcd.compute.tiny import scaled

with announcing_compilation(Terminal()):
    print(scaled(21), scaled(0.5))
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "sbmcd"
    shutil.copytree(Path(sbmcd.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*"))
    (package / "compute" / "callee.py").write_text(CALLEE.format(2))
    (package / "compute" / "tiny.py").write_text(KERNEL)
    return package


def run(install):
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    environment = kept | {"HOME": str(install.parent / "home")}
    command = [sys.executable, "-c", RUN]
    return subprocess.run(
        command, cwd=install.parent, env=environment, capture_output=True, text=True
    )


def test_kernels_compile_once_and_again_when_a_callee_in_another_file_changes(install):
    first, second = run(install), run(install)
    assert first.stdout == second.stdout == "42 1.0\n"
    assert first.stderr.count("Compiling") == 1 and not second.stderr
    (install / "compute" / "callee.py").write_text(CALLEE.format(10))
    assert run(install).stdout == "210 5.0\n"


def test_kernels_run_where_no_folder_can_be_made(install):
    """A file is in the way of each, which stops even root."""
    (install / "compute" / "__pycache__").touch()
    (install.parent / "home").touch()
    assert run(install).stdout == "42 1.0\n"
