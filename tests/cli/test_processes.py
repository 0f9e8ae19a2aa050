"""`fit` and `predict` over several processes on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from sbmcd.config.fit import Machine, Settings
from sbmcd.config.reading import ReadOptions
from sbmcd.errors import InputError
from sbmcd.metrics.agreement import nmi
from sbmcd.neural.world import World
from sbmcd.workflows.fit import fit
from sbmcd.workflows.load import load_graph
from tests.cli import commands
from tests.ranks import LOOPBACK, free_port, needs_loopback, ranks

pytestmark = needs_loopback

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
KARATE, EDGES = SAMPLES / "karate/edges.tsv", SAMPLES / "attributed/edges.tsv"


def rows(path):
    found = np.loadtxt(path, str, skiprows=1)
    return found[:, 0].tolist(), found[:, 1].astype(int), found[:, 2].astype(float)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Where one process and where a job of three have run the same commands."""
    data, alone, together = (tmp_path_factory.mktemp(name) for name in ("data", "one", "three"))
    commands.write_data(data)
    with ranks("-m", commands.__name__, data, together, size=3) as started:
        for name in commands.COMMANDS:
            commands.run(name, data, alone)
        said = [process.communicate(timeout=300) for process in started]
        assert [process.returncode for process in started] == [0, 0, 0], said
    assert said[1] == said[2] == ("", "")
    return alone, together


@pytest.mark.parametrize("name", commands.COMMANDS)
def test_three_processes_find_what_one_does(folders, name):
    alone, together = (rows(folder / f"{name}.tsv") for folder in folders)
    assert together[0] == alone[0]
    np.testing.assert_array_equal(together[1], alone[1])
    np.testing.assert_allclose(together[2], alone[2], atol=2e-3)


@pytest.mark.parametrize("name", commands.FITS)
def test_the_summary_is_of_all_shards(folders, name):
    alone, together = (json.loads((folder / f"{name}.json").read_text()) for folder in folders)
    assert (alone["processes"], together["processes"]) == (1, 3)
    assert together["final_loss"] == pytest.approx(alone["final_loss"], rel=1e-3)
    for found, expected in zip(together["communities"], alone["communities"], strict=True):
        assert found["features"] == [pytest.approx(trait) for trait in expected["features"]]


two_gpus = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=two_gpus)])
def test_torchrun_writes_one_result_like_that_of_one_process(sbmcd, tmp_path, device):
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launcher += [f"--master-port={free_port()}", "-m", "sbmcd"]
    flags = [
        "fit",
        EDGES,
        "--device",
        device,
        "--dropout",
        "0",
        "--epochs",
        "10",
        "--summary",
        tmp_path / "summary.json",
    ]
    job = subprocess.run(
        [sys.executable, "-m", *launcher, *flags],
        env=os.environ | LOOPBACK,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert job.returncode == 0, job.stderr
    assert job.stderr.count("Read 297 nodes") == job.stderr.count("k = ") == 1
    assert json.loads((tmp_path / "summary.json").read_text())["processes"] == 2
    together, alone = (rows(out.splitlines()) for out in (job.stdout, sbmcd(*flags).out))
    assert together[0] == alone[0]
    assert nmi(together[1], alone[1]) > 0.99
    assert json.loads((tmp_path / "summary.json").read_text())["processes"] == 1


def test_a_killed_rank_ends_the_other_at_once_and_nothing_is_written(tmp_path):
    outputs = ["-o", tmp_path / "found.tsv", "--save-model", tmp_path / "model.sbmcd"]
    with ranks("-m", "sbmcd", "fit", KARATE, "--epochs", 10**7, *outputs) as started:
        assert any("Read 34 nodes" in line for line in started[0].stderr)
        time.sleep(1)
        started[1].kill()
        _, message = started[0].communicate(timeout=120)
    assert started[0].returncode == 1
    assert "lost the others" in message and "Traceback" not in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "-"], "cannot all read standard input"),
        (["compare", KARATE], "Only fit and predict"),
    ],
)
def test_what_processes_cannot_share_is_refused_before_they_meet(sbmcd, monkeypatch, words, cause):
    for name, value in (LOOPBACK | {"WORLD_SIZE": "2", "RANK": "0"}).items():
        monkeypatch.setenv(name, value)
    run = sbmcd(*words)
    assert run.status == 2 and cause in run.err


def test_a_job_that_cannot_be_joined_is_an_error(sbmcd, monkeypatch):
    for name, value in (LOOPBACK | {"WORLD_SIZE": "2", "RANK": "0", "MASTER_PORT": ""}).items():
        monkeypatch.setenv(name, value)
    run = sbmcd("fit", KARATE)
    assert run.status == 1 and "Cannot join" in run.err and "MASTER_PORT" in run.err


class Quarrelling(World):
    """The other member always holds something else."""

    size = 2

    def each(self, value):
        return [value, None]


def test_members_must_have_one_graph_and_one_set_of_flags():
    with pytest.raises(InputError, match="different graphs"):
        load_graph(str(KARATE), None, ReadOptions(), world=Quarrelling())
    graph = load_graph(str(KARATE), None, ReadOptions())
    with pytest.raises(InputError, match="different settings"):
        fit(graph, Settings(), Machine(), world=Quarrelling())


def test_more_processes_than_nodes_are_refused():
    crowd = World()
    crowd.size = 35
    with pytest.raises(InputError, match="35 processes cannot share 34 nodes"):
        load_graph(str(KARATE), None, ReadOptions(), world=crowd)
