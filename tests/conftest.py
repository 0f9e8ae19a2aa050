import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from sbmcd.cli.app import main

# The workers share the cores. These are read as NumPy and torch load.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "GOMP_SPINCOUNT": "0"}

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def sbmcd(capfd, monkeypatch):
    """Runs the program in this process: `sbmcd("fit", path)`."""

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["sbmcd", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code or 0, *capfd.readouterr())

    return run
