import io
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sbmcd.config.compare import Comparison
from sbmcd.config.reading import ReadOptions
from sbmcd.metrics.agreement import nmi
from sbmcd.neural.network import Network
from sbmcd.workflows import compare as workflow
from sbmcd.workflows import inductive
from sbmcd.workflows.inductive import Split
from sbmcd.workflows.load import load_graph

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_graphs"
EDGES, LABELS = SAMPLES / "attributed" / "edges.tsv", SAMPLES / "attributed" / "labels.tsv"
FEATURES = EDGES.with_name("features.tsv")
KARATE = SAMPLES / "karate" / "edges.tsv"
SMALL = "compare", KARATE, "--losses", "match,dmon", "--trials", 2, "--preset", "paper"
SMALL += "--epochs", 2, "--hidden", 8, "--k", 2
PAPER = "--preset", "paper", "--hidden", 16, "--learning-rate", 0.02, "--trials", 1


@pytest.fixture
def fits(monkeypatch):
    """The arguments of each fit. With `fits.limit`, the one after that many is interrupted."""

    class Calls(list):
        limit = None

    def fit(*arguments, **keywords):
        if len(calls) == calls.limit:
            raise KeyboardInterrupt
        calls.append((*arguments, keywords))
        return real(*arguments, **keywords)

    calls, real = Calls(), workflow.fit
    monkeypatch.setattr(workflow, "fit", fit)
    return calls


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


def test_a_row_is_the_mean_of_fits_scored_by_eval(sbmcd, tmp_path):
    flags, scores = ("--loss", "dmon", "--encoder", "skipgcn", "--epochs", 3), []
    for seed in (4, 5):
        sbmcd("fit", EDGES, *flags, "--seed", seed, "-o", tmp_path / "found.tsv")
        scores.append(json.loads(sbmcd("eval", tmp_path / "found.tsv", LABELS, "--json").out))
    flags = "--losses", "dmon", "--encoders", "skipgcn", "--epochs", 3, "--seed", 4, "--trials", 2
    (row,) = table(sbmcd("compare", EDGES, "--truth", LABELS, *flags).out).itertuples()
    expected = pd.DataFrame(scores)
    assert (row.nmi, row.nmi_sd) == pytest.approx((expected.nmi.mean(), expected.nmi.std()))
    assert (row.k, row.trials, row.epochs) == (expected.k_found.mean(), 2, 3)


def test_without_a_truth_a_terminal_shows_the_label_free_scores(sbmcd, monkeypatch):
    rows = json.loads(sbmcd(*SMALL, "--json").out)["rows"]
    assert "nmi" not in rows[0] and rows[0]["k"] == 2
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    head, first, _ = sbmcd(*SMALL).out.splitlines()
    assert head.split()[3:5] == ["Modularity", "Conductance"]
    assert first.split()[:5] == ["match", "gcn", "2", f"{rows[0]['modularity']:.3f}", "±"]


def test_an_interrupted_comparison_keeps_its_trials_and_resumes(sbmcd, fits, tmp_path):
    log, output = ("--log", tmp_path / "log.jsonl"), tmp_path / "table.json"
    fits.limit = 3
    run = sbmcd(*SMALL, *log, "-o", output)
    assert run.status == 130 and "after 3 of 4 trials" in run.err
    assert [row["trials"] for row in json.loads(output.read_text())["rows"]] == [2, 1]
    assert table(sbmcd(*SMALL, *log).out).trials.tolist() == [2, 1]
    fits.limit = None
    assert table(sbmcd(*SMALL, *log).out).trials.tolist() == [2, 2] and len(fits) == 4
    sbmcd(*SMALL, *log, "--truth", KARATE.with_name("labels.tsv"))
    assert len(fits) == len(log[1].read_text().splitlines()) == 8


@pytest.mark.parametrize(("stop_on", "losses"), [("modularity", [180]), ("loss", [180, 60])])
def test_the_papers_protocol_scores_unseen_nodes(
    sbmcd, fits, monkeypatch, tmp_path, stop_on, losses
):
    graph, sizes = load_graph(str(EDGES), str(FEATURES), ReadOptions()), []
    real = Network._objective
    monkeypatch.setattr(
        Network, "_objective", lambda *a: sizes.append(a[1].arcs.shape[0]) or real(*a)
    )
    test = graph.ids.filter(Split.draw(graph, 0.2, 0.2, seed=0).test).to_pylist()
    labels = pd.read_csv(LABELS, sep="\t", dtype=str)
    labels.loc[~labels.node.isin(test), labels.columns[1]] = "wrong"
    labels.to_csv(tmp_path / "labels.tsv", sep="\t", index=False)

    flags = "--features", FEATURES, "--losses", "dmon", "--k", 4, "--stop-on", stop_on, *PAPER
    right, spoilt = (
        table(sbmcd("compare", EDGES, *flags, "--truth", truth).out)
        for truth in (LABELS, tmp_path / "labels.tsv")
    )
    assert right.nmi[0] == pytest.approx(spoilt.nmi[0]) and right.nmi[0] > 0.4
    assert len(test) == 60 and not set(test) & set(fits[0][0].ids.to_pylist())
    assert sizes == 2 * losses and right.epochs[0] < 500


@pytest.mark.parametrize(("max_epochs", "epochs"), [(50, 30), (100, 40)])
def test_the_validation_nodes_modularity_stops_training_and_picks_the_weights(
    sbmcd, monkeypatch, max_epochs, epochs
):
    sizes, values = [], iter([0.1, 0.3, 0.2, 0.4, 0.4, 0.3, 0.3, 0.3])
    flags = "compare", EDGES, "--features", FEATURES, "--losses", "match", *PAPER
    expected = table(sbmcd(*flags, "--epochs", 20).out)
    monkeypatch.setattr(inductive, "modularity", lambda g, _: sizes.append(g.nodes) or next(values))
    found = table(sbmcd(*flags, "--patience", 2, "--max-epochs", max_epochs).out)
    assert found.epochs[0] == epochs and set(sizes) == {60}
    assert found.modularity[0] == expected.modularity[0]


def test_the_papers_protocol_picks_the_overlap_threshold(sbmcd):
    edges, labels = (SAMPLES / "overlapping" / name for name in ("edges.tsv", "labels.tsv"))
    flags = "compare", edges, "--truth", labels, "--losses", "nocd", "--k", 4, *PAPER
    hard, covers = (table(sbmcd(*flags, *more).out).onmi[0] for more in ([], ["--overlap"]))
    assert covers > max(hard, 0.7)


def test_a_flag_goes_only_to_the_losses_that_read_it():
    rows = Comparison(losses="markov, poisson", markov_time=3, negatives=2, hidden=8).rows
    assert [(row.markov_time, row.negatives, row.hidden) for row in rows] == [(3, 0, 8), (1, 2, 8)]
    assert [row.encoder for row in Comparison(losses="match,vgae").rows] == ["gcn", "plaingcn"]
    assert len(Comparison(preset="paper").runs) == 100


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--losses match,typo", "not typo"),
        ("--losses match,absent:loss", "No module named 'absent'"),
        ("--encoders gcn,typo", "not typo"),
        ("--losses ,", "Nothing to compare"),
        ("--losses match,dmon --markov-time 2", "which is for markov"),
        ("--stop-on loss", "--stop-on tunes early stopping"),
        ("--test-share 0.5", "Only --preset paper"),
        ("--preset paper --test-share 0.9", "no nodes to train on"),
        ("--preset paper --test-share 0.78", "no edge among them"),
        ("--truth notes.tsv", "no node id in common"),
        ("--log notes.tsv", "left as it is"),
        ("-o table.xlsx", ".tsv or .json"),
    ],
)
def test_mistakes_are_refused_before_any_fit(sbmcd, fits, tmp_path, monkeypatch, flags, reason):
    monkeypatch.chdir(tmp_path)
    Path("notes.tsv").write_text(notes := "node\tcommunity\nann\t0\nbo\t1\n")
    run = sbmcd("compare", KARATE, *flags.split())
    assert (run.status, fits) == (2, []) and reason in run.err
    assert Path("notes.tsv").read_text() == notes


def test_the_guide_to_a_new_loss(sbmcd, fits, tmp_path, monkeypatch):
    guide = (ROOT / "docs" / "guides" / "new-loss.md").read_text()
    module, loop = re.findall(r"(?s)```python\n(.*?)```", guide)
    monkeypatch.chdir(tmp_path)
    Path("my_losses.py").write_text(module)
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", guide)).replace("\\\n", "")
    commands = [shlex.split(line)[1:] for line in script.splitlines()]
    runs = [sbmcd(*command) for command in commands]
    assert [run.err for run in runs if run.status] == []
    assert Path("again.tsv").read_text() == Path("found.tsv").read_text()
    scores = table(runs[-1].out).set_index("loss").nmi
    assert scores["my_losses:normalised_cut"] > 0.6

    Path("my_losses.py").write_text(module + "\n# Edited.\n")
    fits.clear()
    sbmcd(*commands[-1])
    assert {fit[1].loss for fit in fits} == {"my_losses:normalised_cut"}
    del sys.modules["my_losses"]

    exec(loop, names := {})
    assert nmi(names["communities"].numpy(), np.arange(200) // 50) > 0.9


@pytest.mark.parametrize("flags", [["--hierarchy"], ["--split", 0]])
def test_flags_about_one_answer_are_not_offered(sbmcd, flags):
    run = sbmcd("compare", "edges.csv", *flags)
    assert run.status == 2 and "No such option" in run.err
