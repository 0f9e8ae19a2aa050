"""The colours of the figures, the page and the graph files."""

import numpy as np

INK, MUTED, FAINT = "#1f2933", "#616e7c", "#c5ccd3"
PALETTE = (
    *("#4269d0", "#efb118", "#ff725c", "#3ca951", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e"),
    *("#97bbf5", "#b5c334", "#c8375d", "#178a94", "#e8801a", "#6a4c9c", "#d9b38c", "#5c7a29"),
)


def colours(communities: np.ndarray) -> np.ndarray:
    """A colour follows the number, so it holds from one matched fit to the next. -1 is grey."""
    return np.where(communities < 0, FAINT, np.array(PALETTE)[communities % len(PALETTE)])
