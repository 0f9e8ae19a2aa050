"""UCINET's DL: one matrix, whole, as a triangle, or as lists of edges or of neighbours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.build import EdgeList
from sbmcd.core.ids import numbered
from sbmcd.formats.graphs.adjacency import matrix_edges
from sbmcd.formats.source import Source

_SHORT = {"fm": "fullmatrix", "uh": "upperhalf", "lh": "lowerhalf"}
_SHORT |= {"el1": "edgelist1", "nl1": "nodelist1"}
_LABELS = r"(?i)\b(?:(row|col(?:umn)?|matrix|level)\s+)?labels\s*:"

_Line = tuple[int, list[str]]
_Entry = tuple[int, int, str, int]
"""A row, a column, the value there, and its line."""


def read_dl(source: Source, options: ReadOptions) -> EdgeList:
    text = re.sub(r"\r\n?", "\n", source.text())
    head, *rest = re.split(r"(?i)\bdata\s*:", text, maxsplit=1)
    if not rest:
        raise source.error("expected a line `data:` above the ties. Add it.")
    header = _read_header(source, head)
    numbered_lines = enumerate(map(_words, rest[0].split("\n")), head.count("\n") + 1)
    lines = [(number, words) for number, words in numbered_lines if words not in ([], ["!"])]
    nodes = _Nodes(source, header)
    read = _listed if header.format.endswith("list1") else _tabulated
    entries = list(read(source, header, nodes, lines))
    weights = [_weight(source, value, line) for _, _, value, line in entries]
    places = np.array([entry[:2] for entry in entries], int).reshape(-1, 2).T
    matrix = sparse.csr_array((weights, tuple(places)), (header.count,) * 2, float)
    matrix.eliminate_zeros()
    if header.format.endswith("half"):
        matrix = matrix + matrix.T
    return matrix_edges(source, matrix, options, nodes.ids(options.ignore_labels))


@dataclass(frozen=True)
class _Header:
    count: int
    format: str
    labels: list[str]
    embedded: bool
    diagonal: bool


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,]+)', text)]


def _read_header(source: Source, head: str) -> _Header:
    head, embedded = re.subn(r"(?i)\b((row|col(umn)?)\s+)?labels[\s=:]+embedded\b:?", " ", head)
    head, absent = re.subn(r"(?i)\bdiagonal[\s=]+absent\b", " ", head)
    head = re.sub(r"(?i)\bdiagonal[\s=]+present\b", " ", head)
    late = re.findall(pattern := r"(?im)^\s*format\s*=.*$", head)  # it may follow the labels
    settings, *blocks = re.split(_LABELS, re.sub(pattern, "", head))
    pairs = re.findall(r"\b(n|nr|nc|nm|format)[\s=]+(\w+)", " ".join([settings, *late]).lower())
    given = dict(pairs)
    kind = _SHORT.get(stated := given.get("format", "fm"), stated)
    if "nr" in given or "nc" in given or kind not in _SHORT.values():
        raise source.error(
            f"expected one set of nodes, with `n=` and a format from {', '.join(_SHORT.values())}. "
            "Export it so, or as a list of edges."
        )
    if given.get("nm", "1") != "1":
        raise source.error(f"it holds {given['nm']} matrices. Save each in its own file.")
    if not re.fullmatch("0*[1-9][0-9]{0,29}", given.get("n", "")):
        raise source.error("expected the number of nodes, as in `DL n=12`. Add it.")
    source.check_declared(count := int(given["n"]), "nodes")
    lists = [
        _block(text, count)
        for side, text in zip(blocks[::2], blocks[1::2], strict=True)
        if (side or "").lower() not in ("matrix", "level")
    ]
    if any(len(set(labels)) != count or labels != lists[0] for labels in lists):
        raise source.error(
            f"expected {count:,} distinct labels, the same for rows and columns. "
            "Correct them, and quote any that has a space."
        )
    return _Header(count, kind, lists[0] if lists else [], bool(embedded), not absent)


def _block(text: str, count: int) -> list[str]:
    """Labels with a line each may have spaces."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return [line.strip('",') for line in lines] if len(lines) == count else _words(text)


class _Nodes:
    """Numbers the nodes. UCINET ignores a label's letter case."""

    def __init__(self, source: Source, header: _Header) -> None:
        self._source, self._header = source, header
        self._labels = list(header.labels)
        self._places = {label.casefold(): place for place, label in enumerate(header.labels)}

    def place(self, word: str, line: int) -> int:
        count = self._header.count
        if self._header.embedded:
            if word.casefold() not in self._places:
                self._places[word.casefold()] = len(self._labels)
                self._labels.append(word)
            place = self._places[word.casefold()]
        else:
            place = int(word) - 1 if re.fullmatch("[0-9]{1,18}", word) else -1
        if not 0 <= place < count:
            raise self._source.error(
                f"'{word[:40]}' is not one of its {count:,} nodes. "
                "Correct it or `n=`; names in the data need `labels embedded`.",
                line,
            )
        return place

    def ids(self, ignore_labels: bool) -> pa.Array:
        count = self._header.count
        if ignore_labels or not self._labels:
            return numbered(count, first=1)
        if unnamed := count - len(self._labels):
            self._source.note(f"nodes that it counts but never names, left out: {unnamed:,}.")
        return pa.array(self._labels + self._labels[:1] * unnamed, pa.string())


def _listed(source: Source, header: _Header, nodes: _Nodes, lines: list[_Line]) -> Iterator[_Entry]:
    for line, (first, *others) in lines:
        row, value = nodes.place(first, line), "1"
        if header.format == "edgelist1" and len(others) > 2:
            raise source.error(
                "expected two nodes and a weight. Quote any name with a space.", line
            )
        if header.format == "edgelist1" and len(others) == 2:
            value = others.pop()
        for other in others:
            yield row, nodes.place(other, line), value, line


def _tabulated(
    source: Source, header: _Header, nodes: _Nodes, lines: list[_Line]
) -> Iterator[_Entry]:
    """A row may run over several lines. Embedded labels head the columns, and then each row."""
    count, cells = header.count, [(word, line) for line, words in lines for word in words]
    pairs = count * (count - 1) // (1 if header.format == "fullmatrix" else 2)
    expected = pairs + count * header.diagonal + 2 * count * header.embedded
    if len(cells) != expected:
        raise source.error(
            f"a {header.format} of {count:,} nodes has {expected:,} cells, but there are "
            f"{len(cells):,}. Correct `n=`, the format or the data."
        )
    stream = iter(cells)
    places = [nodes.place(*next(stream)) if header.embedded else i for i in range(count)]
    for index in range(count):
        row = nodes.place(*next(stream)) if header.embedded else index
        spans = {"upperhalf": range(index, count), "lowerhalf": range(index + 1)}
        for column in spans.get(header.format, range(count)):
            if column != index or header.diagonal:
                value, line = next(stream)
                if value != "0":
                    yield row, places[column], value, line


def _weight(source: Source, word: str, line: int) -> float:
    try:
        if np.isfinite(weight := float(word)):
            return weight
    except ValueError:
        pass
    raise source.error(f"'{word[:40]}' is not a weight: a finite number.", line)
