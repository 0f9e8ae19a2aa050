"""The HTML report: one file that loads nothing. Its script adds the explorer to a whole page."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sbmcd.core.graph import Graph
from sbmcd.core.membership import Membership
from sbmcd.core.text import visible
from sbmcd.metrics.borders import DOUBTFUL, border_nodes, confidences
from sbmcd.report import charts, guidance, wording
from sbmcd.report.atlas import pack
from sbmcd.report.drawing import caption, draw_graph, is_crowded
from sbmcd.report.palette import PALETTE
from sbmcd.report.scene import lay_out, levels_of
from sbmcd.report.style import render
from sbmcd.stages.model import Result

OPEN_ROWS, ROWS = 12, 1000
"""A long community table's rows before it is unfolded, and after."""
BORDER_NODES = 10
LISTED = 200
"""Of the contradicted labels, and of the changes."""

_SQUARE, _WIDE = (5.2, 5.0), (5.2, 2.8)


def render_page(
    graph: Graph,
    result: Result,
    facts: dict[str, Any],
    title: str,
    command: str,
    notes: Sequence[str],
) -> bytes:
    membership = result.membership
    scene = lay_out(graph, membership)
    kind = "jpeg" if is_crowded(graph) else "svg"
    figures = {
        "graph": _inline(draw_graph(graph, membership, facts, kind, scene), kind),
        "confidence": _chart(_WIDE, charts.confidence, membership),
    }
    if graph.edges:
        figures["adjacency"] = _chart(_SQUARE, charts.adjacency, graph, membership)
        figures["blocks"] = _chart(_SQUARE, charts.blocks, graph, membership)
    if result.losses:
        figures["loss"] = _chart(_WIDE, charts.loss, result.losses)
    bridging, uncertain = border_nodes(graph, membership, BORDER_NODES)
    confidence = confidences(membership)

    script = files(__package__).joinpath("explorer.js").read_text("utf-8")
    levels, answer = levels_of(membership)

    page = _template("page.html").render(
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        atlas=pack(graph, membership, facts, scene),
        levels=[np.count_nonzero(np.bincount(labels + 1)[1:]) for labels in levels.T],
        answer=answer,
        listed=LISTED,
        titles={profile["community"]: profile["title"] for profile in facts["communities"]},
        facts=facts,
        described=bool(graph.features or graph.annotations),
        title=title,
        command=command,
        notes=notes,
        figures=figures,
        caption=caption(graph, membership),
        bridging=bridging,
        uncertain=uncertain,
        doubtful=int(np.count_nonzero((confidence > 0) & (confidence < DOUBTFUL))),
        confident=float(np.mean(confidence >= DOUBTFUL)),
        threshold=DOUBTFUL,
        open_rows=OPEN_ROWS if membership.k > 2 * OPEN_ROWS else membership.k,
        rows=ROWS,
        blocks=charts.BLOCKS,
        pooled=graph.nodes > charts.CELLS,
    )
    return page.encode(errors="replace")


def render_notebook(graph: Graph, membership: Membership, facts: dict[str, Any], call: str) -> str:
    """A fragment without scripts or style sheets, which notebooks would strip or share."""
    picture = _inline(draw_graph(graph, membership, facts, "jpeg"), "jpeg")
    about = {"picture": picture, "caption": caption(graph, membership), "rows": OPEN_ROWS}
    return _template("notebook.html").render(facts=facts, call=call, **about)


def _template(name: str) -> Template:
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(
        name, globals={"palette": PALETTE, "words": wording, "guidance": guidance}
    )


def _chart(inches: tuple[float, float], draw: Callable[..., None], *data: Any) -> str:
    return _inline(render(partial(draw, *data), inches, "svg"), "svg")


def _inline(image: bytes, kind: str) -> str:
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{b64encode(image).decode()}"
