"""The look that all figures share, and their way into a file."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1f2933", "#616e7c", "#c5ccd3"
PALETTE = (
    *("#4269d0", "#efb118", "#ff725c", "#3ca951", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e"),
    *("#97bbf5", "#b5c334", "#c8375d", "#178a94", "#e8801a", "#6a4c9c", "#d9b38c", "#5c7a29"),
)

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


def colours(communities: np.ndarray) -> np.ndarray:
    """A colour follows the number, so it holds from one matched fit to the next. -1 is grey."""
    return np.where(communities < 0, FAINT, np.array(PALETTE)[communities % len(PALETTE)])


def render(draw: Callable[[Axes], None], inches: tuple[float, float], kind: str) -> bytes:
    """A figure in one of the formats, whatever the user's Matplotlib settings are."""
    content = io.BytesIO()
    with style.context(_SETTINGS, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(inches, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(content, format=kind, dpi=150, **_FORMATS[kind])
    return content.getvalue()
