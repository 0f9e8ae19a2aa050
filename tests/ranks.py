"""Starts the processes of a job on loopback, as `torchrun` would but without its supervision."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

needs_loopback = pytest.mark.skipif(os.name != "posix", reason="needs a named loopback interface")
LOOPBACK = {
    "MASTER_ADDR": "127.0.0.1",
    "NCCL_SOCKET_IFNAME": "lo",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


@contextmanager
def ranks(*arguments, size=2):
    """Each runs `python *arguments`. Any that is still alive at the end is killed."""
    job = os.environ | LOOPBACK | {"MASTER_PORT": free_port()}
    job |= {"WORLD_SIZE": str(size), "LOCAL_WORLD_SIZE": str(size)}
    started = [
        subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=job | {"RANK": str(rank), "LOCAL_RANK": str(rank)},
            cwd=Path(__file__).parents[1],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(size)
    ]
    try:
        yield started
    finally:
        for process in started:
            process.kill()
            process.communicate()
