"""The two sides of a two-mode graph. User 7 is not film 7, so the second side's ids bear a mark.

The mark keeps all ids distinct, and so whatever joins by id keeps the sides apart.
It is never shown.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.ids import canonical

type Sides = tuple[str, str]
"""Their names."""

UNNAMED: Sides = ("source", "target")
_MARK = "\x7f\x1f"


class SideNode(NamedTuple):
    """A node of a two-mode graph, as the Python API gives it."""

    side: str
    id: Hashable


def marked(ids: pa.Array, second: np.ndarray | bool = True) -> pa.Array:
    """The ids, with those that are `second` on the second side."""
    ids = ids.cast(pa.string())
    return pc.if_else(second, pc.utf8_replace_slice(ids, 0, 0, _MARK), ids)


def is_second(ids: pa.Array) -> np.ndarray:
    return pc.starts_with(ids, _MARK).to_numpy(zero_copy_only=False)


def plain(ids: pa.Array) -> pa.Array:
    """The ids as the user wrote them."""
    second = is_second(ids)
    return (
        pc.if_else(second, pc.utf8_slice_codeunits(ids, len(_MARK)), ids) if second.any() else ids
    )


def side_by_side(ids: pa.Array) -> np.ndarray:
    """Keys that sort the first side before the second, and each in the usual order of ids."""
    return canonical(plain(ids))[1] + len(ids) * is_second(ids)
