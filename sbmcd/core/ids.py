"""Node ids: when two are the same, and their order."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def numbered(count: int, first: int = 0) -> pa.Array:
    """The ids of nodes that a file only counts."""
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def composed(text: pa.Array) -> pa.Array:
    """Text in Unicode's NFC, so that an accent equals itself however it was stored."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pa.array([unicodedata.normalize("NFC", item) for item in text.to_pylist()], text.type)


def positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each of `ids` first occurs in `among`, or -1."""
    found = pc.index_in(composed(ids), value_set=composed(among.cast(ids.type)))
    return found.fill_null(-1).to_numpy()


def canonical(ids: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids in an order that depends only on them, and each given id's place in it.

    Integers come first, by value; then other text, by code point.
    """
    encoded = ids.dictionary_encode()
    spelling = encoded.dictionary.cast(pa.string())
    text = composed(spelling)
    integer = pc.match_substring_regex(text, r"^-?[0-9]{1,38}$")
    value = pc.if_else(integer, text, None).cast(pa.decimal128(38))
    keys = pa.record_batch({"value": value, "text": text, "spelling": spelling})
    order = pc.sort_indices(
        keys, [("value", "ascending"), ("text", "ascending"), ("spelling", "descending")]
    )
    text = text.take(order)
    new = np.ones(len(text), dtype=bool)
    new[1:] = pc.not_equal(text[1:], text[:-1]).to_numpy(zero_copy_only=False)
    place = np.empty(len(text), dtype=np.int32)
    place[order.to_numpy()] = np.cumsum(new) - 1
    return spelling.take(order).filter(new), place[encoded.indices.to_numpy()]
