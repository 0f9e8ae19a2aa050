"""The look that all figures share, and their way into a file."""

import io
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmcd.report.palette import FAINT, INK, MUTED

_SETTINGS = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "svg.fonttype": "none",
    "svg.hashsalt": "sbmcd",
}
_FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {},
    "jpeg": {"pil_kwargs": {"quality": 90, "subsampling": 0}},
}


def render(draw: Callable[[Axes], None], inches: tuple[float, float], kind: str) -> bytes:
    """A figure in one of the formats, whatever the user's Matplotlib settings are."""
    content = io.BytesIO()
    with style.context(_SETTINGS, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(inches, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(content, format=kind, dpi=150, **_FORMATS[kind])
    return content.getvalue()
