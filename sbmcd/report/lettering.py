"""Writes on a drawing, so that no text covers another or leaves the frame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from sbmcd.report.palette import INK, colours

_ABOVE, _BELOW, _RIGHT, _LEFT, _MIDDLE = (0, 1), (0, -1), (1, 0), (-1, 0), (0, 0)
_GAP = 4
"""In points, between any two texts."""

_Place = tuple[tuple[int, int], float]
"""A side of a mark, and how far from its centre the text begins."""


class Lettering:
    """What is written first has the first choice of place. What finds none is left out."""

    def __init__(self, axes: Axes) -> None:
        """The axes' place and limits must be final."""
        self._axes, self._gap = axes, _GAP * axes.figure.dpi / 72
        self._taken: list[Bbox] = []

    def keep_clear(self, point: ArrayLike, radius: float) -> None:
        """Of the middle of a dot."""
        corners = np.add(point, [[-radius / 2], [radius / 2]])
        self._taken.append(Bbox(self._axes.transData.transform(corners)))

    def badge(self, number: int, centre: ArrayLike, radius: float) -> None:
        """A community's number, on the rim of its disc."""
        colour = str(colours(np.array(number)))
        frame = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": colour}
        look = {"size": 11, "weight": "bold", "bbox": frame | {"linewidth": 1.8}}
        places = [(side, 0.85 * radius) for side in (_ABOVE, _BELOW, _RIGHT, _LEFT)]
        self._write(str(number), centre, places, look)

    def number(self, number: int, centre: ArrayLike, radius: float) -> None:
        size = min(self._axes.transData.get_matrix()[0, 0] * radius * 0.6, 11)
        if size >= 5:
            look = {"size": size, "weight": "bold", "color": "white"}
            self._write(str(number), centre, [(_MIDDLE, 0.0)], look)

    def name(self, text: str, point: ArrayLike, radius: float) -> bool:
        frame = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
        places = [(side, 1.2 * radius) for side in (_ABOVE, _BELOW, _RIGHT, _LEFT)]
        return self._write(text, point, places, {"size": 9.5, "bbox": frame})

    def _write(
        self, text: str, centre: ArrayLike, places: Iterable[_Place], look: dict[str, Any]
    ) -> bool:
        axes, to_pixels = self._axes, self._axes.transData
        written = axes.text(0, 0, text, {"color": INK} | look, ha="center", va="center", zorder=3)
        half = np.add(written.get_window_extent().size, self._gap) / 2
        half += look.get("bbox", {}).get("linewidth", 0) * self._gap / 3
        for side, distance in places:
            middle = to_pixels.transform(np.add(centre, np.multiply(side, distance)))
            middle += np.multiply(side, half - self._gap / 3)
            box = Bbox([middle - half, middle + half])
            framed = axes.bbox.padded(self._gap).count_contains(box.corners()) == 4
            if framed and not box.count_overlaps(self._taken):
                written.set_position(tuple(to_pixels.inverted().transform(middle)))
                self._taken.append(box)
                return True
        written.remove()
        return False
