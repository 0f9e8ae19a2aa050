"""Reads a folder's truth, and scores a table of assignments against it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from sbmcd.metrics.agreement import partition_scores
from sbmcd.metrics.covers import onmi

KNOWN_PER_CLASS = 5


def about(folder: Path) -> dict:
    return json.loads((folder / "about.json").read_text(encoding="utf-8"))


def read_truth(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", names=["node", "truth"])


def known_nodes(folder: Path, seed: int) -> pd.Series:
    """The classes of a few nodes of each class that has 15 nodes and a hundredth of all."""
    truth = read_truth(folder / "labels.tsv.gz")
    sizes = truth.truth.map(truth.truth.value_counts())
    large = truth[(sizes >= 3 * KNOWN_PER_CLASS) & (100 * sizes >= len(truth))]
    drawn = large.groupby("truth").sample(KNOWN_PER_CLASS, random_state=seed)
    return drawn.set_index("node").truth.rename("label")


def judge(found: pd.DataFrame, folder: Path, suite: dict, seed: int) -> float:
    """From 0 to 100. A suite's `judge` says how; by default it is the mean of AMI and ARI."""
    truth, kind = read_truth(folder / "labels.tsv.gz"), suite.get("judge", "")
    if kind.startswith("cover"):
        nodes = about(folder)["nodes"]
        scored = truth.node.unique() if kind == "cover of labelled nodes" else slice(None)
        covers = _cover(found.node, found.community, nodes), _cover(truth.node, truth.truth, nodes)
        return 100 * onmi(*(cover[scored] for cover in covers))
    if kind == "known":
        known, both = known_nodes(folder, seed), truth.merge(found, on="node")
        both = both[both.truth.isin(known) & ~both.node.isin(known.index)]
        return 100 * (both.label == both.truth).mean()
    if kind == "levels":
        levels = [*found.filter(like="level_")] or ["community"]
        truths = map(read_truth, folder.glob("labels*.tsv.gz"))
        return np.mean([max(_alike(each, found, level) for level in levels) for each in truths])
    return _alike(truth, found[found.side == "source"] if "side" in found else found, "community")


def _alike(truth: pd.DataFrame, found: pd.DataFrame, column: str) -> float:
    both = truth.merge(found, on="node")
    scores = partition_scores(both[column].to_numpy(), both.truth.to_numpy())
    return 50 * (scores["ami"] + scores["ari"])


def _cover(nodes: pd.Series, communities: pd.Series, count: int) -> sparse.csr_array:
    cells = nodes[communities >= 0], communities[communities >= 0]
    return sparse.csr_array((np.ones(len(cells[0])), cells), (count, communities.max() + 1))
