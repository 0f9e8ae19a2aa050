import os
import subprocess
import sys
from pathlib import Path

import pytest

KARATE = Path(__file__).parents[2] / "sample_graphs" / "karate" / "edges.tsv"


def program(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "sbmcd", *map(str, arguments)]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return run.stdout, {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["fit"], ["predict"], ["eval"], ["generate"]])
def test_help_leads_with_examples(sbmcd, command):
    lead = sbmcd(*command, "--help").out.partition("Options")[0]
    assert lead.count("sbmcd " + "".join(command)) >= 3


def test_help_shows_switches_and_defaults_plainly_and_loads_no_torch():
    out, imported = program("fit", "--help", COLUMNS="200")
    assert "Fewest nodes in a community. Default: 1." in out
    assert "--overlap" in out and "<bool>" not in out
    assert "typer" in imported and not {"numpy", "torch"} & imported


def test_flags_are_completed_without_the_heavy_imports():
    words = {"COMP_WORDS": "sbmcd fit --me", "COMP_CWORD": "2"}
    out, imported = program(_SBMCD_COMPLETE="complete_bash", **words)
    assert out.split() == ["--memberships"]
    assert "typer" in imported and not {"numpy", "torch"} & imported


def test_a_dry_run_loads_neither_torch_nor_matplotlib(tmp_path):
    flags = "--report", tmp_path / "a.html", "--match", KARATE.with_name("labels.tsv")
    imported = program("fit", KARATE, "--dry-run", *flags)[1]
    assert "sbmcd.workflows.knowledge" in imported
    assert not {"torch", "matplotlib", "jinja2"} & imported


def test_scoring_and_generating_load_nothing_needless(tmp_path):
    """Arrow loads pandas wherever that is installed, so here it is not."""
    (tmp_path / "pandas.py").write_text("raise ImportError")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    labels = KARATE.with_name("labels.tsv")
    for command in (["eval", labels, labels, "--edges", KARATE], ["generate", "--nodes", 200]):
        imported = program(*command, PYTHONPATH=paths)[1]
        assert "pyarrow" in imported
        assert not {"torch", "numba", "pandas.core", "bs4", "rich"} & imported
