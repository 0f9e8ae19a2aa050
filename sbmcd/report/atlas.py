"""The data that the report's script explores, packed so that any graph makes a small page.

The package is deflated. It starts with the length of a JSON header, then the header, and then
the columns of integers that the header lists, each as four planes of bytes.
"""

import json
import zlib
from base64 import b64encode
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.graph import Graph, submatrix
from sbmcd.core.membership import Membership, entry_rows
from sbmcd.core.text import visible
from sbmcd.metrics.borders import confidences
from sbmcd.metrics.profiles import profiles
from sbmcd.report import wording
from sbmcd.report.palette import FAINT, PALETTE
from sbmcd.report.scene import Scene, hubs_first, levels_of

NODES, EDGES, BYTES = 400_000, 1_200_000, 4_500_000
"""The most that a page holds."""
PROFILES = 2000
"""For each level."""
_LONGEST_NAME, _SAMPLE = 160, 2000
_BYTES_PER_NODE = 9
"""For its numbers and a few edges."""
_WORDY_NODES = 20_000
"""Up to here, the levels beside the answer get their features and words too."""


@dataclass(frozen=True)
class Atlas:
    text: str
    """Base64."""
    omissions: list[str]


def pack(graph: Graph, membership: Membership, facts: dict[str, Any], scene: Scene) -> Atlas:
    """Holds fewer edges, and then fewer nodes, until it fits. The best linked stay."""
    levels, answer = levels_of(membership)
    cards = [
        _cards(facts["communities"] if level == answer else _profiles(graph, labels))
        for level, labels in enumerate(levels.T)
    ]
    about = {
        "cards": cards,
        "answer": answer,
        "sides": graph.sides and [*map(visible, graph.sides)],
    }
    about |= {"palette": [FAINT, *PALETTE], "free": not scene.discs}
    sizes = {f"sizes{i}": np.bincount(labels + 1)[1:] for i, labels in enumerate(levels.T)}
    sizes[f"sizes{answer}"] = membership.sizes
    ranked = hubs_first(graph, levels[:, answer])
    most_nodes, most_edges = min(NODES, _room_for_nodes(graph)), EDGES
    while True:
        nodes = np.sort(ranked[:most_nodes])
        ends, weights = _strongest_edges(graph, nodes, most_edges)
        order = np.lexsort(levels[nodes].T[::-1])  # so that most edges join near numbers
        nodes, ends = nodes[order], order.argsort()[ends]
        columns = sizes | _node_columns(graph, membership, scene, nodes)
        columns |= {f"level{i}": labels[nodes] + 1 for i, labels in enumerate(levels.T)}
        columns |= _edge_columns(ends, weights, len(nodes))
        data = _deflated(about | _texts(graph, nodes), columns)
        if len(data) <= BYTES or len(nodes) == 1:
            break
        share = 0.9 * BYTES / len(data)
        if len(weights) * share**2 > 2 * len(nodes):
            most_edges = int(len(weights) * share**2)
        else:
            most_nodes, most_edges = max(int(len(nodes) * share), 1), int(len(weights) * share)
    many = any(np.count_nonzero(each) > PROFILES for each in sizes.values())
    return Atlas(b64encode(data).decode(), _omissions(graph, len(nodes), len(weights), many))


def _room_for_nodes(graph: Graph) -> int:
    """A guess from a sample of the names, which mostly saves packing twice."""
    sample = np.arange(0, graph.nodes, 1 + graph.nodes // _SAMPLE)
    text = len(_deflated(_texts(graph, sample), {})) / len(sample)
    return max(int(BYTES / (1.3 * text + _BYTES_PER_NODE)), 1)


def _profiles(graph: Graph, labels: np.ndarray) -> list[dict[str, Any]]:
    """Of a level's largest communities."""
    if graph.nodes > _WORDY_NODES and (graph.features or graph.annotations):
        graph = replace(graph, features=None, annotations=None)
    largest = np.argsort(-np.bincount(labels + 1)[1:], kind="stable")[:PROFILES]
    kept = Membership.from_labels(graph.ids, np.where(np.isin(labels, largest), labels, -1))
    return [profile.plain() for profile in profiles(graph, kept)]


def _cards(described: list[dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """The words that the script shows of each community."""

    def card(profile: dict[str, Any]) -> dict[str, Any]:
        figures = {
            "Edges inside": wording.percent(profile["inside"]),
            "Conductance": wording.decimal(profile["conductance"]),
            "Stability": wording.decimal(profile.get("stability")),
        }
        return {
            "title": wording.brief(profile["title"]),
            "figures": {name: value for name, value in figures.items() if value != "-"},
            "lines": wording.profile_lines(profile),
        }

    return {profile["community"]: card(profile) for profile in described[:PROFILES]}


def _strongest_edges(graph: Graph, nodes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Two rows of places in `nodes`, and the weights. Every node keeps its heaviest few."""
    links = submatrix(graph.symmetric, np.isin(np.arange(graph.nodes), nodes))
    rows, columns = entry_rows(links), links.indices
    if links.nnz <= 2 * most:
        once = rows < columns
        return np.stack([rows[once], columns[once]]), links.data[once]
    place = np.arange(links.nnz) - links.indptr[rows]
    if graph.weighted:
        place[np.lexsort((-links.data, rows))] = place.copy()
    # The two ends of an edge each give it a place. The better one counts.
    turns = sparse.csr_array((1 / (place + 1), columns, links.indptr), links.shape)
    turns = turns.maximum(turns.T.tocsr())
    once = np.flatnonzero(rows < columns)
    once = once[np.argpartition(-turns.data[once], most)[:most]]
    return np.stack([rows[once], columns[once]]), links.data[once]


def _node_columns(
    graph: Graph, membership: Membership, scene: Scene, nodes: np.ndarray
) -> dict[str, np.ndarray]:
    unit = np.median(scene.dots) / (4 if scene.discs else 40)
    x, y = (scene.points[nodes] * (1, -1) / unit).T
    rows = membership.matrix[nodes]
    further = rows.indices != membership.labels[nodes][entry_rows(rows)]
    return {
        "x": x - x.min(),
        "y": y - y.min(),
        "radius": scene.dots[nodes] / unit,
        "degree": np.diff(graph.symmetric.indptr)[nodes],
        "confidence": 100 * confidences(membership)[nodes],
        "side": graph.second[nodes],
        "alsoNode": entry_rows(rows)[further],
        "alsoCommunity": rows.indices[further],
        "alsoConfidence": 100 * rows.data[further],
    }


def _edge_columns(ends: np.ndarray, weights: np.ndarray, nodes: int) -> dict[str, np.ndarray]:
    """How many later neighbours each node has, the steps from it to them, and their strengths."""
    first, second = ends.min(axis=0), ends.max(axis=0)
    order = np.argsort(first.astype(np.int64) << 32 | second)
    first, second = first[order], second[order]
    before = np.where(np.diff(first, prepend=-1) > 0, first, np.roll(second, 1))
    distinct, ranks = np.unique(weights[order], return_inverse=True)
    strengths = 256 * ranks // max(len(distinct), 1)
    later = np.bincount(first, minlength=nodes)
    return {"later": later, "step": second - before, "strength": strengths}


def _texts(graph: Graph, nodes: np.ndarray) -> dict[str, list[str] | None]:
    def spelt(texts: pa.Array) -> list[str]:
        cut = pc.utf8_slice_codeunits(texts.take(nodes), 0, _LONGEST_NAME)
        return [*map(visible, cut.to_pylist())]

    named = graph.captions is not None
    return {"names": spelt(graph.shown), "ids": spelt(graph.names) if named else None}


def _deflated(header: dict[str, Any], columns: dict[str, np.ndarray]) -> bytes:
    header = header | {"columns": {name: len(values) for name, values in columns.items()}}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    whole = (np.rint(1.0 * values).astype("<u4") for values in columns.values())
    planes = (values.view(np.uint8).reshape(-1, 4).T.tobytes() for values in whole)
    return zlib.compress(b"".join([len(text).to_bytes(4, "little"), text, *planes]), 4)


def _omissions(graph: Graph, nodes: int, edges: int, many: bool) -> list[str]:
    pairs = graph.symmetric.nnz // 2
    sentences = {
        f"To stay small, this page holds {nodes:,} of the {graph.nodes:,} nodes: the best linked "
        "of each community. The assignments have them all.": nodes < graph.nodes,
        f"The page holds {edges:,} of the {pairs:,} linked pairs, so lists of neighbours may be "
        "incomplete.": edges < pairs,
        f"Only the {PROFILES:,} largest communities of a level have a profile here.": many,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
