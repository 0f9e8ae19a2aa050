"""Every loss, encoder and kind of node input, through `fit` and `predict`."""

import sys
from itertools import cycle, product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from sbmcd import CommunityDetector
from sbmcd.catalog import ENCODERS, PAPER_LOSSES
from sbmcd.errors import InputError
from sbmcd.metrics.agreement import nmi

KARATE = Path(__file__).parents[2] / "sample_graphs" / "karate" / "edges.tsv"
GRAPH = nx.to_scipy_sparse_array(nx.planted_partition_graph(3, 15, 0.7, 0.02, seed=0), range(45))
TRUTH = np.arange(45) // 15
FEATURES = np.eye(3)[TRUTH] + np.random.default_rng(0).normal(0, 0.3, (45, 3))
QUICK = {"hidden": 16, "learning_rate": 0.02, "k": 3, "threads": 1}


@pytest.mark.parametrize(
    ("loss", "encoder", "preset"),
    [
        *product(PAPER_LOSSES, ENCODERS, ["paper"]),
        *zip(PAPER_LOSSES, cycle(ENCODERS), cycle(["default"])),
    ],
)
def test_every_loss_trains_every_encoder(loss, encoder, preset, tmp_path):
    """Each loss and each encoder meets both kinds of answer, with and without features."""
    turn = list(PAPER_LOSSES).index(loss) + 2 * list(ENCODERS).index(encoder) + len(encoder)
    features = FEATURES if turn % 4 < 2 else None
    options = {"loss": loss, "encoder": encoder, "preset": preset, "overlap": turn % 2 == 1}
    detector = CommunityDetector(**options, **QUICK, epochs=2).fit(GRAPH, features)
    assert detector.n_communities_ == 3 and np.isfinite(detector.summary_["final_loss"])
    assert preset == "paper" or nmi(detector.labels_, TRUTH) == 1
    detector.save(tmp_path / "model")
    loaded = CommunityDetector.load(tmp_path / "model")
    assert loaded.predict_communities(GRAPH, features) == detector.communities_


@pytest.mark.parametrize(
    "choice",
    [{"loss": loss} for loss in ("nocd", "link", "dmon", "mincut", "markov")]
    + [{"loss": "dmon", "encoder": encoder} for encoder in ENCODERS]
    + [{"loss": "dmon", "node_inputs": kind} for kind in ("deepwalk", "hope")],
    ids=lambda choice: "-".join(choice.values()),
)
def test_it_learns_from_random_weights(choice):
    options = QUICK | choice | {"preset": "paper", "dropout": 0.0, "k": None, "max_k": 4}
    assert nmi(CommunityDetector(**options, epochs=40).fit_predict(GRAPH), TRUTH) > 0.6


@pytest.mark.parametrize("kind", ["identity", "centralities", "deepwalk", "hope"])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_predict_repeats_a_fit_on_node_inputs(tmp_path, kind, preset):
    detector = CommunityDetector(preset=preset, node_inputs=kind, epochs=3, **QUICK).fit(GRAPH)
    detector.save(tmp_path / "model")
    loaded = CommunityDetector.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(GRAPH), detector.labels_)
    assert np.array_equal(loaded.predict_proba(GRAPH), detector.predict_proba(GRAPH))
    (first,) = (each for name, each in detector.model_.network.weights.items() if "first" in name)
    assert len(first) in {"centralities": [6], "deepwalk": [64]}.get(kind, range(30, 46))


@pytest.mark.parametrize(
    ("options", "epochs"),
    [({"max_epochs": 7}, 7), ({"patience": 2, "check_every": 3, "learning_rate": 1e-30}, 9)],
)
def test_early_stopping_follows_its_flags(options, epochs):
    detector = CommunityDetector(preset="paper", hidden=4, dropout=0.0, **options).fit(GRAPH)
    assert detector.summary_["epochs"] == epochs


@pytest.mark.parametrize(
    ("loss", "option"),
    [
        ("markov", {"markov_time": 3}),
        ("poisson", {"balanced": False}),
        ("dmon", {"regularizer": 5}),
        ("link", {"negatives": 1}),
        ("match", {"layers": 3}),
    ],
)
def test_a_flag_reaches_the_loss(loss, option):
    def first_loss(**extra):
        detector = CommunityDetector(preset="paper", loss=loss, epochs=1, **QUICK, **extra)
        return detector.fit(GRAPH).summary_["final_loss"]

    assert first_loss(**option) != first_loss()


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--loss modularity", "one of bernoulli, poisson"),
        ("--loss dmon --negatives 3", "dmon has no use for --negatives, which is for bernoulli"),
        ("--markov-time 2", "which is for markov"),
        ("--loss nocd --regularizer 2", "nocd has no use for --regularizer"),
        ("--loss match --no-balanced", "match has no use for --balanced"),
        ("--preset paper --activation relu", "for a loss of your own"),
        ("--loss mine:f --activation relu", "--activation needs --preset paper"),
        ("--patience 3", "only --preset paper without --epochs"),
        ("--preset paper --epochs 9 --max-epochs 20", "--max-epochs tunes early stopping"),
        ("--node-inputs hope --features {labels}", "stands in for missing features"),
        ("--loss no_such_module:f", "No module named 'no_such_module'"),
        ("--loss math:pi", "must name a function of (memberships, graph)"),
    ],
)
def test_a_senseless_combination_is_refused(sbmcd, monkeypatch, flags, reason):
    monkeypatch.delattr("sbmcd.workflows.fit.on_machine")
    labels = KARATE.with_name("labels.tsv")
    run = sbmcd("fit", KARATE, *(word.format(labels=labels) for word in flags.split()))
    assert (run.status, run.out) == (2, "") and reason in run.err


@pytest.fixture
def own_loss(tmp_path, monkeypatch):
    """Writes `mine:loss` into the current folder."""
    monkeypatch.chdir(tmp_path)

    def write(body, options=""):
        lines = "from sbmcd.neural import losses", f"def loss(z, graph{options}):", f"    {body}"
        Path("mine.py").write_text("\n".join(lines))

    yield write
    sys.modules.pop("mine", None)


def test_a_loss_from_outside_equals_its_built_in_twin(sbmcd, own_loss):
    own_loss("return losses.markov(z, graph, markov_time)", ", markov_time=1")
    fit = "fit", KARATE, "--preset", "paper", "--epochs", 5, "--hidden", 8, "--markov-time", 2
    own = sbmcd(*fit, "--loss", "mine:loss", "--activation", "relu")
    assert own.status == 0 and own.out == sbmcd(*fit, "--loss", "markov").out


def test_a_model_never_imports_the_loss_that_it_names(sbmcd, own_loss):
    own_loss("return losses.mincut(z, graph)")
    fitted = sbmcd("fit", KARATE, "--loss", "mine:loss", "--epochs", 5, "--save-model", "model")
    del sys.modules["mine"]
    assert fitted.status == 0 and sbmcd("predict", "model", KARATE).out == fitted.out
    with pytest.raises(InputError, match="give the loss as module:function"):
        CommunityDetector.load("model").fit(GRAPH)
    assert "mine" not in sys.modules


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return z.sum(0)", "a tensor of one number"),
        ("return z.detach().sum()", "has no gradient"),
        ("return z @ z", "mine.py, line 3"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_broken_loss_is_explained(sbmcd, own_loss, body, reason):
    own_loss(body)
    run = sbmcd("fit", KARATE, "--preset", "paper", "--loss", "mine:loss")
    assert run.status == 2 and reason in run.err
