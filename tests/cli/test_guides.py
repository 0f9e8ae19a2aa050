"""Runs the guides' commands as they are printed, and checks what the guides say of the results."""

import re
import shlex
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


@pytest.fixture
def follow(sbmcd, tmp_path, monkeypatch):
    def run(guide):
        monkeypatch.chdir(shutil.copytree(GUIDES / "data", tmp_path / "data"))
        script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (GUIDES / guide).read_text()))
        commands = [shlex.split(line)[1:] for line in script.replace("\\\n", "").splitlines()]
        runs = [sbmcd(*command) for command in commands]
        assert [run.err for run in runs if run.status] == []
        return runs

    return run


def test_flows(follow):
    follow("flows.md")
    for week, (hosts, subnets) in enumerate([(72, 3), (78, 3), (108, 4)], 1):
        found = pd.read_csv(f"week-{week}.tsv", sep="\t")
        subnet = found.node.str.split(".").str[2].astype(int)
        assert len(found) == hosts and found.community.nunique() == subnets
        assert (found.community == subnet - 1).mean() > 0.95
    events = pd.read_csv("changes-3.csv").query("node.isna()")
    assert events[["change", "to"]].to_numpy().tolist() == [["born", 3]]
    assert "os=windows" in Path("week-1.html").read_text("utf-8")


def test_survey(follow):
    comparison = follow("survey.md")[-1].out
    assert float(re.search(r"NMI +(\S+)", comparison)[1]) > 0.9
    teams = pd.read_excel("teams.xlsx")
    assert len(teams) == 60 and teams.community.nunique() == 3
    assert Path("ties-only.png").read_bytes().startswith(b"\x89PNG")
    network = nx.read_gexf("ties-only.gexf")
    assert {community for _, community in network.nodes(data="community")} == {0, 1, 2}
    assert all({"Department", "Floor", "viz"} <= set(own) for own in network.nodes.values())
    assert network.size("weight") == pd.read_excel("survey.xlsx")["Days a week"].sum()
