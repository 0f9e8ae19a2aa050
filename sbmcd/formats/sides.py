"""Tells which side of a two-mode graph the ids of another file are on."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.ids import positions
from sbmcd.core.membership import Membership
from sbmcd.core.observer import Observer
from sbmcd.core.sides import Sides, is_second, marked, plain
from sbmcd.formats.integer_ids import spelt_as
from sbmcd.formats.tables.table import key


def by_column(ids: pa.Array, sides: pa.Array) -> tuple[pa.Array, tuple[str, ...]]:
    """From each row's side: the marked ids, and the sides' names as they first appear."""
    names = tuple(sides.unique().to_pylist())
    return marked(ids, pc.not_equal(sides, names[0]).to_numpy(zero_copy_only=False)), names


def spelt_like(
    own: Membership, known: pa.Array, sides: Sequence[str] | None, observer: Observer
) -> pa.Array:
    """The ids of some communities, as they would be among the `known` ids with these sides."""
    ids = spelt_as(plain(own.ids), plain(known))
    if sides is None or len(sides) < 2:
        return ids
    ids, doubtful = on_sides(
        marked(ids, is_second(own.ids)), own.sides, known, (sides[0], sides[1])
    )
    if doubtful is not None:
        observer.note(
            f"Ids that both sides have, such as '{doubtful}', are taken for {sides[0]}. "
            "To say otherwise, add a column `side`."
        )
    return ids


def on_sides(
    ids: pa.Array, names: Sequence[str], known: pa.Array, sides: Sides
) -> tuple[pa.Array, str | None]:
    """The ids marked as the `known` ones are, and an id whose side is in doubt, if any.

    `names` are the file's own two sides, or the one name that heads its ids. Failing a name, the
    side is where the ids are found. In doubt it is the first.
    """
    keys, own = [key(side) for side in sides], [key(name) for name in names]
    if len(own) == 2:
        return marked(plain(ids), is_second(ids) != (own == keys[::-1] != keys)), None
    if own and keys.count(own[0]) == 1:
        return marked(ids, own[0] == keys[1]), None
    first, second = (positions(each, known) >= 0 for each in (ids, marked(ids)))
    if (both := first & second).any():
        return marked(ids, second & ~first), ids[int(np.argmax(both))].as_py()
    return marked(ids, second if first.any() else True), None
