"""The paper's graphs (Tables 5 and 6): generated, from a data folder, or as they are published."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from sbmcd.config.generate import GenerateOptions
from sbmcd.config.reading import Layout
from sbmcd.core.build import EdgeList, build_graph
from sbmcd.core.graph import Features, Graph, Matrix
from sbmcd.core.ids import numbered
from sbmcd.core.membership import Membership, one_hot
from sbmcd.formats.matrices import read_matrix
from sbmcd.formats.source import open_source
from sbmcd.synthetic.planted import generate

Labelled = tuple[Graph, Membership]

SBM = tuple(f"sbm-{k}" for k in (4, 8, 16, 32))
OSBM = tuple(f"o{name}" for name in SBM)
REAL = ("cora", "citeseer", "pubmed", "wiki_cs", "amazon_computers", "amazon_photo")
MAG = ("mag_chem", "mag_cs", "mag_eng", "mag_med")
SYNTHETIC, OVERLAPPING, GRAPHS = SBM + OSBM, OSBM + MAG, SBM + OSBM + REAL + MAG

TITLES = {name: name.upper() for name in SYNTHETIC}
TITLES |= zip(REAL, ("Cora", "Citeseer", "Pubmed", "Wiki-CS", "Computers", "Photo"), strict=True)
TITLES |= zip(MAG, ("MAG-Chem", "MAG-CS", "MAG-Eng", "MAG-Med"), strict=True)

_GEOMETRIC = {
    "cora": ("Planetoid", {"name": "Cora"}),
    "citeseer": ("Planetoid", {"name": "CiteSeer"}),
    "pubmed": ("Planetoid", {"name": "PubMed"}),
    "wiki_cs": ("WikiCS", {"is_undirected": True}),
    "amazon_computers": ("Amazon", {"name": "Computers"}),
    "amazon_photo": ("Amazon", {"name": "Photo"}),
}


@dataclass(frozen=True)
class Sources:
    data: Path | None = None
    """Holds a folder NAME, or NOCD's file NAME.npz, for each graph."""
    geometric: Path | None = None
    """The root of PyTorch Geometric's data sets, which downloads those that it lacks."""

    def loader(self, name: str) -> Callable[[], Labelled] | None:
        """What loads this graph, if anything can."""
        if name in SYNTHETIC:
            return partial(generate, GenerateOptions.create(preset=name))
        if self.data and (self.data / name / "edges.tsv.gz").is_file():
            return partial(from_folder, self.data / name)
        if self.data and (self.data / f"{name}.npz").is_file():
            return partial(from_nocd, self.data / f"{name}.npz")
        if self.geometric and name in _GEOMETRIC:
            return partial(from_geometric, self.geometric, name)
        return None


def from_folder(folder: Path) -> Labelled:
    nodes = json.loads((folder / "about.json").read_text(encoding="utf-8"))["nodes"]
    ends, (members, communities) = (
        np.loadtxt(folder / f"{part}.tsv.gz", int, usecols=(0, 1), ndmin=2).T
        for part in ("edges", "labels")
    )
    entries = np.ones(len(members)), (members, communities)
    truth = sparse.csr_array(entries, shape=(nodes, communities.max() + 1))
    return _labelled(ends, sparse.load_npz(folder / "features.npz"), truth)


def from_nocd(path: Path) -> Labelled:
    """The file's pickled arrays, which hold only names, are never read."""
    source = open_source(str(path), Layout())
    edges, features, labels = (
        read_matrix(source, part) for part in ("edges", "features", "labels")
    )
    return _labelled(edges.nonzero(), features, sparse.csr_array(labels))


def from_geometric(root: Path, name: str) -> Labelled:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Of torch.jit.script.
        from torch_geometric import datasets

    kind, options = _GEOMETRIC[name]
    data = getattr(datasets, kind)(str(root / kind), **options)[0]
    return _labelled(data.edge_index.numpy(), data.x.numpy(), one_hot(data.y.numpy()))


def _labelled(ends: Matrix, features: Matrix, truth: sparse.csr_array) -> Labelled:
    """Undirected, unweighted and without loops, whatever the source stores."""
    ids = numbered(truth.shape[0])
    graph = build_graph(EdgeList(ids, *ends))
    columns = Features(sparse.csr_array(features, dtype=np.float32), encoding={})
    return replace(graph, features=columns), Membership(ids, (truth > 0).astype(np.float64))
