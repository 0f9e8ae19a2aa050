"""Pajek's `.net`. NetworkX's reader misreads `*Edgeslist` and loses unlisted vertices."""

import re

from sbmcd.formats.graphs.graph_file import Records
from sbmcd.formats.source import Source

_SECTIONS = ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


def read_pajek(source: Source) -> Records:
    records = Records(naming=("label",))
    vertices: dict[str, tuple[dict[str, str], int]] = {}
    section, count, matrix_row = "", 0, 0
    first_side = 0  # how many of the vertices it has, in a two-mode file

    def vertex(word: str) -> str:
        if not re.fullmatch("[0-9]{1,18}", word) or not 1 <= int(word) <= count:
            raise source.error(
                f"'{word[:40]}' is not a vertex from 1 to {count}. Correct it.", line
            )
        return str(int(word))

    for line, text in enumerate(re.split(r"\r\n?|\n", source.text()), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', text)]
        if not words or words[0].startswith(("%", "#")):
            continue
        if words[0].startswith("*"):
            section, matrix_row = words[0].lower(), 0
            if section in ("*partition", "*vector", "*cluster", "*permutation") and count:
                break
            if section not in _SECTIONS or (section == "*vertices" and count):
                raise source.error(f"did not expect {words[0]}. Save one network alone.", line)
            if section == "*vertices":
                count = _vertex_count(source, words, line)
                if words[2:] and re.fullmatch("[0-9]{1,18}", words[2]) and int(words[2]) < count:
                    first_side = int(words[2])
        elif section == "*vertices":
            vertices[vertex(words[0])] = {"label": words[1]} if words[1:] else {}, line
        elif section in ("*edges", "*arcs") and len(words) > 1:
            weight = {"weight": words[2]} if words[2:] and not words[2].isalpha() else {}
            records.edge((vertex(words[0]), vertex(words[1])), weight, section == "*arcs", line)
        elif section in ("*edgeslist", "*arcslist"):
            for word in words[1:]:
                records.edge((vertex(words[0]), vertex(word)), {}, section == "*arcslist", line)
        elif section == "*matrix" and len(words) == count - first_side:
            matrix_row += 1
            for column, word in enumerate(words, 1 + first_side):
                if word.strip("0."):
                    ends = vertex(str(matrix_row)), str(column)
                    records.edge(ends, {"weight": word}, True, line)
        else:
            raise source.error(f"'{text[:40]}' does not fit its section. Correct the line.", line)
    for number in map(str, range(1, count + 1)):
        attributes, line = vertices.get(number, ({}, 0))
        side = {"bipartite": str(int(int(number) > first_side))} if first_side else {}
        records.node(number, attributes | side, line)
    return records


def _vertex_count(source: Source, words: list[str], line: int) -> int:
    if len(words) < 2 or not re.fullmatch("[0-9]{1,30}", words[1]):
        raise source.error("*Vertices must be followed by their number. Add it.", line)
    source.check_declared(int(words[1]), "vertices")
    return int(words[1])
