import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
KARATE = SAMPLES / "karate/edges.tsv"
ATTRIBUTED = [SAMPLES / "attributed/edges.tsv", "--features", SAMPLES / "attributed/features.tsv"]
PROGRAM = [sys.executable, "-m", "sbmcd"]


def test_generate_fit_eval(sbmcd, tmp_path):
    sbmcd("generate", "--k", 16, "-o", tmp_path / "g")
    found, summary = tmp_path / "found.tsv", tmp_path / "summary.json"
    run = sbmcd(
        "fit", tmp_path / "g/edges.tsv", "--loss", "match", "-o", found, "--summary", summary, "-q"
    )
    assert (run.status, run.out, run.err) == (0, "", "k = 16\n")
    assert json.loads(sbmcd("eval", found, tmp_path / "g/labels.tsv", "--json").out)["nmi"] >= 0.99
    facts = json.loads(summary.read_text())
    assert (facts["nodes"], facts["k"], facts["epochs"], facts["directed"]) == (2000, 16, 50, False)
    assert facts["settings"]["loss"] == "match"
    assert 0 < facts["seconds"]["train"] < facts["seconds"]["total"]
    assert facts["modularity"] > 0.5 and facts["description_length_saving"] > 0


def test_a_pipe_in_and_a_closed_pipe_out():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROGRAM, "fit", "-", "-q"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(KARATE.read_bytes())
        process.stdin.close()
        assert process.stderr.read() == b"k = 2\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ([KARATE], []),
        ([KARATE], ["--directed", "--k", 5]),
        ([KARATE], ["--structure", "general", "--k", 3]),
        ([KARATE], ["--preset", "paper", "--epochs", 7, "--k", 20]),
        (ATTRIBUTED, ["--trials", 2]),
        (ATTRIBUTED, ["--preset", "paper", "--epochs", 7, "--overlap"]),
        (ATTRIBUTED[1:], []),
        (ATTRIBUTED[1:], ["--preset", "paper", "--epochs", 7]),
        ([SAMPLES / "overlapping/edges.tsv"], ["--overlap"]),
    ],
)
def test_predict_repeats_fit(sbmcd, tmp_path, files, flags):
    fitted = sbmcd("fit", *files, *flags, "--save-model", tmp_path / "model")
    assert fitted.status == 0 and fitted.out.startswith("node\tcommunity\tconfidence\n")
    assert sbmcd("predict", tmp_path / "model", *files).out == fitted.out


def test_the_order_of_rows_changes_nothing(sbmcd, tmp_path):
    for name in ("edges.tsv", "features.tsv"):
        header, *rows = (SAMPLES / "attributed" / name).read_text().splitlines(keepends=True)
        random.Random(0).shuffle(rows)
        (tmp_path / name).write_text("".join([header, *rows]))
    shuffled = sbmcd("fit", tmp_path / "edges.tsv", "--features", tmp_path / "features.tsv")
    assert shuffled.status == 0 and shuffled.out == sbmcd("fit", *ATTRIBUTED).out


def test_epochs_and_trials_are_reported(sbmcd, tmp_path):
    sbmcd("fit", KARATE, "--epochs", 63, "--trials", 3, "--summary", tmp_path / "s.json")
    facts = json.loads((tmp_path / "s.json").read_text())
    assert facts["epochs"] == 63 and 0.8 < facts["agreement"] <= 1


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (None, [], "edges.csv"),
        ("", [], "empty"),
        ("source,target\na,b\nb,c\nc\n", [], "line 4"),
        ("a,a\nb,b\n", [], "no edges"),
        ("a,b\nb,c\n", ["--loss", "nonsense"], "--loss"),
        ("a,b\nb,c\n", ["--k", 0], "--k"),
        ("a,b\nb,c\n", ["--k", 10**12], "3 nodes"),
        ("a,b\nb,c\n", ["--k", 2, "--max-k", 3], "--max-k"),
        ("a,b\nb,c\n", ["--learning-rate", "nan"], "finite"),
        ("a,b\nb,c\n", ["--device", "mps"], "mps"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(sbmcd, tmp_path, content, flags, cause):
    edges, output = tmp_path / "edges.csv", tmp_path / "out.tsv"
    if content is not None:
        edges.write_text(content)
    output.write_text("earlier")
    run = sbmcd("fit", edges, *flags, "-o", output, "--summary", tmp_path / "summary.json")
    assert run.status == 2 and cause in run.err.splitlines()[-1]
    assert output.read_text() == "earlier" and not (tmp_path / "summary.json").exists()


def test_a_diverged_training_writes_nothing(sbmcd, tmp_path):
    run = sbmcd("fit", KARATE, "--learning-rate", 1e30, "-o", tmp_path / "out.tsv")
    assert run.status == 1 and "diverged" in run.err
    assert not list(tmp_path.iterdir())


def test_a_wrong_model_or_graph_is_refused(sbmcd, tmp_path):
    model, other = tmp_path / "model", tmp_path / "other"
    sbmcd("fit", *ATTRIBUTED, "--save-model", model)
    assert "needs features" in sbmcd("predict", model, ATTRIBUTED[0]).err
    whole = model.read_bytes()
    newer = safetensors.numpy.save({"sbmcd": np.frombuffer(b'{"format": 3}', np.uint8)})
    flipped = whole[:-2000] + bytes([whole[-2000] ^ 1]) + whole[-1999:]
    for content, cause in [
        (whole[:-9], "damaged"),
        (flipped, "damaged"),
        (b"", "not an sbmcd model"),
        (newer, "Upgrade sbmcd"),
    ]:
        other.write_bytes(content)
        run = sbmcd("predict", other, *ATTRIBUTED)
        assert (run.status, run.out) == (2, "") and cause in run.err

    sbmcd("fit", KARATE, "--save-model", model)
    other.write_text("source,target\nx,y\n")
    assert "knows none of these nodes" in sbmcd("predict", model, other).err


def test_a_dry_run_needs_no_torch():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "fit", KARATE, "--dry-run"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "34 nodes and 78 edges" in done.stderr and " torch\n" not in done.stderr
