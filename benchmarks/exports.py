"""Saves a generated graph in every format that sbmcd reads.

python benchmarks/exports.py FOLDER
"""

import sys
from pathlib import Path

EDGE_FILES = (
    *("edges.tsv", "edges.tsv.gz", "quoted.csv", "names.csv", "weighted.txt", "edges.xlsx"),
    *("edges.parquet", "edges.json", "edges.mtx", "edges.npy", "edges.npz", "edges.graphml"),
    *("edges.gexf", "edges.gml", "edges.pajek", "edges.metis", "edges.adjlist"),
)
FEATURE_FILES = ("features.tsv", "features.parquet", "features.npy", "features.npz", "features.mtx")


def export(folder: Path) -> None:
    import csv

    import networkx as nx
    import numpy as np
    import pandas as pd
    from scipy import io, sparse

    edges = pd.read_csv(folder / "edges.tsv", sep="\t")
    edges.to_csv(folder / "edges.tsv.gz", sep="\t", index=False)
    names = "user" + edges.astype(str)
    names.to_csv(folder / "names.csv", index=False)
    names.to_csv(folder / "quoted.csv", index=False, quoting=csv.QUOTE_ALL)
    weights = np.random.default_rng(0).random(len(edges)).round(3) + 1
    edges.assign(weight=weights).to_csv(folder / "weighted.txt", sep=" ", header=False, index=False)
    edges.to_excel(folder / "edges.xlsx", index=False)
    edges.to_parquet(folder / "edges.parquet")
    edges.to_json(folder / "edges.json", orient="records")
    np.save(folder / "edges.npy", edges.to_numpy())

    features = pd.read_csv(folder / "features.tsv", sep="\t")
    features.to_parquet(folder / "features.parquet")
    np.save(folder / "features.npy", matrix := features.to_numpy()[:, 1:])
    sparse.save_npz(folder / "features.npz", sparse.csr_array(matrix))
    io.mmwrite(folder / "features.mtx", matrix)

    network = nx.empty_graph(len(features))
    network.add_edges_from(edges.to_numpy().tolist())
    sparse.save_npz(folder / "edges.npz", adjacency := nx.to_scipy_sparse_array(network))
    io.mmwrite(folder / "edges.mtx", adjacency)
    lists = (" ".join(str(other + 1) for other in network[node]) for node in network)
    (folder / "edges.metis").write_text("\n".join([f"{len(network)} {len(edges)}", *lists, ""]))
    for kind in ("graphml", "gexf", "gml", "pajek", "adjlist"):
        getattr(nx, f"write_{kind}")(network, folder / f"edges.{kind}")


if __name__ == "__main__":
    export(Path(sys.argv[1]))
