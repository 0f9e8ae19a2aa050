"""Writes GraphML and GEXF as Gephi reads them.

NetworkX's writers take attributes such as `start`, `pid` and `type` for the format's own.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

import pyarrow as pa

from sbmcd.core.text import visible
from sbmcd.formats.drawn import Drawn

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_TYPES = {"bool": "boolean", "int32": "int", "int64": "long", "float": "float", "double": "double"}
_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(drawn: Drawn, file: BinaryIO) -> None:
    _write(_graphml(drawn), file)


def write_gexf(drawn: Drawn, file: BinaryIO) -> None:
    _write(_gexf(drawn), file)


def _graphml(drawn: Drawn) -> Iterator[str]:
    nodes = {"label": drawn.labels, **drawn.nodes}
    if look := drawn.look:
        shape = zip(("x", "y", "size"), (*look.points.T, look.radii), strict=True)
        nodes |= {name: pa.array(values.round(2)) for name, values in shape}
        nodes |= {c: pa.array(v, pa.int32()) for c, v in zip("rgb", look.colours.T, strict=True)}
    edges = drawn.edges | ({} if drawn.weights is None else {"weight": pa.array(drawn.weights)})

    yield _DECLARATION
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    cells = {}
    for owner, columns in (("node", nodes), ("edge", edges)):
        special = ("label", "x", "y", "size", *"rgb") if owner == "node" else ("weight",)
        keys = [name if name in special else f"{owner}{i}" for i, name in enumerate(columns)]
        for key, (name, column) in zip(keys, columns.items(), strict=True):
            about = f'attr.name="{_text(name)}" attr.type="{_type(column)}"'
            yield f'<key id="{key}" for="{owner}" {about}/>'
        cells[owner] = _rows('<data key="{}">{}</data>', keys, columns.values())
    yield f'<graph edgedefault="{_direction(drawn)}">'
    ids = list(_spelt(drawn.ids))
    for id, data in zip(ids, cells["node"], strict=False):
        yield f'<node id="{id}">{data}</node>'
    for ends, data in zip(_ends(drawn, ids), cells["edge"], strict=False):
        yield f"<edge {ends}>{data}</edge>"
    yield "</graph>\n</graphml>"


def _gexf(drawn: Drawn) -> Iterator[str]:
    edges = {name: cells for name, cells in drawn.edges.items() if name.lower() != "label"}
    own = {name.lower(): cells for name, cells in drawn.edges.items() if name not in edges}
    own |= {} if drawn.weights is None else {"weight": pa.array(drawn.weights)}

    yield _DECLARATION
    yield (
        '<gexf xmlns="http://www.gexf.net/1.2draft" '
        'xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">'
    )
    yield f'<graph defaultedgetype="{_direction(drawn)}" mode="static">'
    cells = {}
    for owner, columns in (("node", drawn.nodes), ("edge", edges)):
        keys = [f"{owner}{index}" for index in range(len(columns))]
        yield f'<attributes class="{owner}" mode="static">'
        for key, (name, column) in zip(keys, columns.items(), strict=True):
            yield f'<attribute id="{key}" title="{_text(name)}" type="{_type(column)}"/>'
        yield "</attributes>"
        rows = _rows('<attvalue for="{}" value="{}"/>', keys, columns.values())
        cells[owner] = (row and f"<attvalues>{row}</attvalues>" for row in rows)
    yield "<nodes>"
    ids = list(_spelt(drawn.ids))
    nodes = zip(ids, _spelt(drawn.labels), cells["node"], _viz(drawn), strict=False)
    for id, label, data, viz in nodes:
        yield f'<node id="{id}" label="{label}">{data}{viz}</node>'
    yield "</nodes>\n<edges>"
    listed = zip(
        _ends(drawn, ids), _rows(' {}="{}"', own, own.values()), cells["edge"], strict=False
    )
    for number, (ends, more, data) in enumerate(listed):
        yield f'<edge id="{number}" {ends}{more}>{data}</edge>'
    yield "</edges>\n</graph>\n</gexf>"


def _viz(drawn: Drawn) -> Iterator[str]:
    if not (look := drawn.look):
        return repeat("")
    marks = zip(look.colours.tolist(), look.points.tolist(), look.radii.tolist(), strict=True)
    return (
        f'<viz:color r="{r}" g="{g}" b="{b}"/><viz:position x="{x:.2f}" y="{y:.2f}" z="0.0"/>'
        f'<viz:size value="{radius:.2f}"/>'
        for (r, g, b), (x, y), radius in marks
    )


def _ends(drawn: Drawn, ids: list[str | None]) -> Iterator[str]:
    pairs = zip(*(end.tolist() for end in drawn.ends), strict=True)
    return (f'source="{ids[source]}" target="{ids[target]}"' for source, target in pairs)


def _rows(form: str, keys: Iterable[str], columns: Iterable[pa.Array]) -> Iterator[str]:
    """Each row's cells in this form, side by side. Without columns they never end."""

    def cells(key: str, column: pa.Array) -> Iterator[str]:
        return ("" if cell is None else form.format(key, cell) for cell in _spelt(column))

    return map("".join, zip(repeat(""), *map(cells, keys, columns, strict=True), strict=False))


def _spelt(column: pa.Array) -> Iterator[Any]:
    spell = _text if _type(column) == "string" else lambda value: str(value).lower()
    return (None if cell is None else spell(cell) for cell in column.to_pylist())


def _text(text: str) -> str:
    """A character that XML cannot hold is shown as its escape."""
    return escape(_NOT_XML.sub(lambda found: visible(found[0]), text), _ENTITIES)


def _type(column: pa.Array) -> str:
    return _TYPES.get(str(column.type), "string")


def _direction(drawn: Drawn) -> str:
    return "directed" if drawn.directed else "undirected"


def _write(lines: Iterable[str], file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)
