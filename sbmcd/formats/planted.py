"""Writes a generated graph, whose nodes are numbered from 0, with its communities."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sbmcd import __version__
from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.errors import InputError
from sbmcd.formats.output import atomic_output

_FILES = ("edges.tsv", "labels.tsv", "features.tsv", "parameters.json")
_MAKER = "sbmcd generate"


def check_folder(folder: Path) -> None:
    """Refuse to replace any files but those of an earlier generated graph."""
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and -o needs a folder. Choose another name.")
        present = [folder / name for name in _FILES if (folder / name).exists()]
        record = folder / "parameters.json"
        if present and not (record in present and _MAKER.encode() in record.read_bytes()):
            raise InputError(
                f"{present[0]} exists and was not made by `{_MAKER}`. "
                "Choose another folder, or remove the file."
            )
    except OSError as error:
        raise InputError(f"Cannot use the folder {folder}: {error.strerror}.") from error


def write_folder(
    graph: Graph, planted: Membership, parameters: dict[str, Any], folder: Path
) -> None:
    """The old graph's files go first, so that an interrupted run cannot leave a mix of two."""
    edges, labels, features, record = (folder / name for name in _FILES)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (edges, labels, features):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    with atomic_output(str(record)) as file:
        made_by = {"made_by": _MAKER, "version": __version__}
        file.write(json.dumps(made_by | parameters, indent=2).encode() + b"\n")
    write_edges(graph, str(edges))
    members = planted.matrix.tocoo()
    _write_table({"node": members.row, "community": members.col}, str(labels))
    if graph.features is not None:
        columns = dict(zip(graph.features.names or (), graph.features.matrix.T, strict=True))
        _write_table({"node": np.arange(graph.nodes), **columns}, str(features))


def write_edges(graph: Graph, path: str | None) -> None:
    """Each pair once, in order. Without a path, to standard output."""
    arcs = graph.adjacency.tocoo(copy=False)
    upper = arcs.row < arcs.col
    _write_table({"source": arcs.row[upper], "target": arcs.col[upper]}, path)


def _write_table(columns: dict[str, np.ndarray], path: str | None) -> None:
    style = csv.WriteOptions(include_header=False, delimiter="\t", batch_size=1 << 14)
    with atomic_output(path) as file:
        file.write("\t".join(columns).encode() + b"\n")
        csv.write_csv(pa.table(columns), file, style)
