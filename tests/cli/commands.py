"""Commands that take each route through the pipeline. As a program: one rank's run of them all."""

import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from sbmcd.cli.app import app
from sbmcd.neural import distributed
from sbmcd.preprocess import sampling
from sbmcd.stages import network

SAMPLE = Path(__file__).parents[2] / "sample_graphs/attributed"
FITS = {
    "table": "{edges} --features {data}/gaps.tsv --save-model {out}/model.sbmcd",
    "sample": "{edges} --features {data}/wide.npy",
    "words": "{edges} --features {data}/words.npz --loss bernoulli-dc --overlap",
    "neighbours": "--features {data}/wide.npy",
    "weighted": "{data}/weighted.tsv --directed --node-inputs hope --trials 2",
    "paper": "{edges} --preset paper --hidden 16 --k 3",
    "dglfrm": "{edges} --features {data}/wide.npy --loss dglfrm --k 3",
}
COMMANDS = {
    name: f"fit {flags} --epochs 2 --summary {{out}}/{name}.json" for name, flags in FITS.items()
} | {"predict": "predict {out}/model.sbmcd {edges} --features {data}/gaps.tsv"}


def write_data(folder):
    rng = np.random.default_rng(0)
    ids, labels = np.loadtxt(SAMPLE / "labels.tsv", int, skiprows=1, usecols=(0, 1), unpack=True)
    labels, edges = labels[ids.argsort()], np.loadtxt(SAMPLE / "edges.tsv", int, skiprows=1)
    lines = (SAMPLE / "features.tsv").read_text().splitlines(keepends=True)
    (folder / "gaps.tsv").write_text("".join(line for i, line in enumerate(lines) if i % 9 != 4))
    marked = labels[:, None] == np.arange(40) % (labels.max() + 1)
    np.save(folder / "wide.npy", rng.normal(1.5 * marked).astype(np.float32))
    sparse.save_npz(folder / "words.npz", sparse.csr_array(rng.poisson(0.02 + 0.4 * marked)))
    weighted = np.column_stack([edges, rng.integers(1, 4, len(edges))])
    np.savetxt(folder / "weighted.tsv", weighted, "%d", "\t")


def run(name, data, out):
    """With thresholds so low that these small graphs are sampled as large ones are."""
    places = {"edges": SAMPLE / "edges.tsv", "data": data, "out": out}
    words = [word.format(**places) for word in COMMANDS[name].split()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "SAMPLE", 250)
        patch.setattr(network, "is_large", lambda *_: name == "sample")
        app([*words, "-q", "-o", f"{out}/{name}.tsv"], standalone_mode=False)


if __name__ == "__main__":
    world = distributed.Processes()
    leave, world.leave = world.leave, lambda: None
    distributed.Processes = lambda: world
    for name in COMMANDS:
        world.each(None)  # The root has written what the next command reads.
        run(name, *sys.argv[1:])
    leave()
