import json
from pathlib import Path

import pytest
import torch

from sbmcd.neural import device
from sbmcd.neural.network import Network

SAMPLE = Path(__file__).parents[2] / "sample_graphs/attributed"
FILES = [SAMPLE / "edges.tsv", "--features", SAMPLE / "features.tsv"]
has_gpu = torch.cuda.is_available()


@pytest.mark.skipif(has_gpu, reason="needs a machine without a GPU")
def test_an_absent_gpu_is_named(sbmcd):
    run = sbmcd("fit", *FILES, "--device", "cuda", "-q")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("error: Device cuda is not available")


def test_auto_says_why_it_passes_a_gpu_over(sbmcd, monkeypatch):
    monkeypatch.setattr(device, "SMALL_JOB", 1)
    monkeypatch.setattr(device, "_has_gpu", lambda: True)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    run = sbmcd("fit", *FILES, "--epochs", 3)
    assert run.status == 0
    assert "runs on the CPU, because this PyTorch was built without CUDA." in run.err


def test_a_fit_that_fills_the_gpu_gives_the_answer_of_the_cpu(sbmcd, monkeypatch):
    flags = "fit", *FILES, "--epochs", 3
    expected, train = sbmcd(*flags, "--device", "cpu").out, Network.train

    def train_then_fail(*arguments):
        monkeypatch.setattr(Network, "train", train)
        train(*arguments)
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(Network, "train", train_then_fail)
    run = sbmcd(*flags)
    assert (run.status, run.out) == (0, expected)
    assert "The GPU is out of memory, so the network runs on the CPU." in run.err


@pytest.mark.skipif(not has_gpu, reason="needs a GPU")
@pytest.mark.parametrize(("trains", "predicts"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_from_one_device_predicts_on_the_other(sbmcd, tmp_path, trains, predicts):
    model, summary, fitted, predicted = (tmp_path / name for name in ("m", "s", "f.tsv", "p.tsv"))
    outputs = "--save-model", model, "--summary", summary, "-o", fitted
    assert sbmcd("fit", *FILES, "--device", trains, *outputs).status == 0
    assert json.loads(summary.read_text())["device"] == trains
    assert sbmcd("predict", model, *FILES, "--device", predicts, "-o", predicted).status == 0
    assert json.loads(sbmcd("eval", predicted, fitted, "--json").out)["nmi"] > 0.99
