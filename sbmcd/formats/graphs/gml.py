"""GML. NetworkX's reader refuses UTF-8 and repeated edges, which published files have."""

import html
import re
from collections.abc import Iterator

from sbmcd.formats.graphs.graph_file import Attributes, Records
from sbmcd.formats.source import Source

type _Entries = list[tuple[str, str | _Entries, int]]
"""Each key of a block, with its value and its line."""

_TOKEN = re.compile(r'\n|#[^\n]*|"[^"]*"|[\[\]"]|[^\s\[\]"]+')


def read_gml(source: Source) -> Records:
    graphs = [value for key, value, _ in _parse(source) if key == "graph"]
    if len(graphs) != 1 or isinstance(graphs[0], str):
        raise source.error("expected one `graph [ ... ]`. Save each graph in its own file.")
    directed = _plain(graphs[0]).get("directed") == "1"
    records = Records(naming=("label", "name"))
    for key, value, line in graphs[0]:
        if key == "node" and isinstance(value, list):
            node = _plain(value)
            records.node(node.pop("id", ""), node, line)
        elif key == "edge" and isinstance(value, list):
            edge = _plain(value)
            records.edge((edge.pop("source", ""), edge.pop("target", "")), edge, directed, line)
    return records


def _plain(entries: _Entries) -> Attributes:
    return {key: value for key, value, _ in entries if isinstance(value, str)}


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(re.sub(r"\r\n?", "\n", text)):
        if token[0] not in "\n#":
            yield token, line
        line += token.count("\n")


def _parse(source: Source) -> _Entries:
    blocks: list[_Entries] = [[]]
    tokens = _tokens(source.text())
    for key, line in tokens:
        if key == "]" and len(blocks) > 1:
            blocks.pop()
            continue
        value = next(tokens, ("]", line))[0]
        if key[0] in '[]"' or value in ("]", '"'):
            raise source.error(f"expected a key and its value at '{key[:40]}'. Correct it.", line)
        if value == "[":
            blocks.append([])
            blocks[-2].append((key, blocks[-1], line))
        else:
            text = value.strip('"')
            if "&" in text:
                text = re.sub(r"&#?\w{1,10};", lambda found: html.unescape(found[0]), text)
            blocks[-1].append((key, text, line))
    if len(blocks) > 1:
        raise source.error("it ends before its last `]`, so it was cut short. Copy it again.")
    return blocks[0]
