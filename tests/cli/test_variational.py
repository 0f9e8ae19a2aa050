import json
from pathlib import Path

import pytest

from sbmcd.catalog import ENCODERS
from sbmcd.config.fit import Settings

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
KARATE = SAMPLES / "karate" / "edges.tsv"
ATTRIBUTED = (SAMPLES / "attributed/edges.tsv", "--features", SAMPLES / "attributed/features.tsv")
OVERLAPPING = (SAMPLES / "overlapping/edges.tsv",)
either_loss = pytest.mark.parametrize("loss", ["vgae", "dglfrm"])


@either_loss
@pytest.mark.parametrize(
    ("files", "flags", "score"), [(ATTRIBUTED, (), "nmi"), (OVERLAPPING, ("--overlap",), "onmi")]
)
def test_fit_finds_the_groups_and_predict_repeats_it(sbmcd, tmp_path, loss, files, flags, score):
    model, found = tmp_path / "model", tmp_path / "found.tsv"
    flags += ("--loss", loss, "--epochs", 120, "--save-model", model, "-o", found)
    assert sbmcd("fit", *files, *flags).status == 0
    assert sbmcd("predict", model, *files).out == found.read_text()
    scores = json.loads(sbmcd("eval", found, files[0].with_name("labels.tsv"), "--json").out)
    assert scores["k_found"] == scores["k_true"] and scores[score] > 0.7


@either_loss
@pytest.mark.parametrize("encoder", ENCODERS)
def test_every_encoder_gives_exactly_k(sbmcd, loss, encoder):
    run = sbmcd("fit", KARATE, "--loss", loss, "--encoder", encoder, "--epochs", 5, "--k", 7, "-q")
    assert run.err == "k = 7\n"


@either_loss
def test_huge_features_do_not_derail_training(sbmcd, tmp_path, loss):
    (tmp_path / "nodes.csv").write_text(
        "node,bytes,constant\n" + "".join(f"{u},{7**u},1\n" for u in range(34))
    )
    flags = "--loss", loss, "--epochs", 20, "--max-k", 2, "-q"
    assert sbmcd("fit", KARATE, "--features", tmp_path / "nodes.csv", *flags).err == "k = 2\n"


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_published_settings_yield_only_to_flags(preset):
    found = Settings.create(preset=preset, loss="dglfrm", dropout=0.1)
    assert (found.hidden, found.latent, found.epochs, found.learning_rate) == (32, 50, 500, 0.01)
    assert (found.dropout, found.weight_decay, found.has_start) == (0.1, 0, False)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("--loss", "vgae", "--min-size", 5), "shapes the start"),
        (("--loss", "vgae", "--regularizer", 2), "no use for --regularizer"),
        (("--loss", "dglfrm", "--patience", 3), "never stops early"),
        (("--latent", 10), "for vgae, dglfrm"),
    ],
)
def test_senseless_flags_are_refused(sbmcd, flags, reason):
    run = sbmcd("fit", KARATE, *flags)
    assert run.status == 2 and reason in run.err
