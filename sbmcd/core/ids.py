"""Node ids: when two are the same, and their order."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def numbered(count: int, first: int = 0) -> pa.Array:
    """The ids of nodes that a file only counts."""
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def composed(text: pa.Array) -> pa.Array:
    """Text in which an accent or a space equals itself, however it was encoded."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    spaced = pc.replace_substring(text, "\u00a0", " ").to_pylist()
    return pa.array([unicodedata.normalize("NFC", item) for item in spaced], text.type)


def lookalikes(ids: pa.Array) -> list[str]:
    """Two distinct ids that may be one misspelt, such as `Ann` and `ann.` or `7` and `7.0`."""
    if pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py():
        return []
    loose = pc.ascii_rtrim(pc.utf8_lower(pc.utf8_normalize(ids, "NFKC")), ".")
    loose = pc.replace_substring_regex(loose, r"\.0$", "")
    codes = loose.dictionary_encode().indices.to_numpy()
    shared = np.flatnonzero(np.bincount(codes) > 1)
    return ids.filter(codes == shared[0])[:2].to_pylist() if len(shared) else []


def positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each of `ids` first occurs in `among`, or -1."""
    found = pc.index_in(composed(ids), value_set=composed(among.cast(ids.type)))
    return found.fill_null(-1).to_numpy()


def canonical(ids: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids in an order that depends only on them, and each given id's place in it.

    Integers come first, by value; then other text, by code point. Of the spellings that
    are `composed` alike, the plainest is kept.
    """
    encoded = ids.dictionary_encode()
    spelling = encoded.dictionary.cast(pa.string())
    text = composed(spelling)
    integer = pc.match_substring_regex(text, r"^-?[0-9]{1,38}$")
    value = pc.if_else(integer, text, None).cast(pa.decimal128(38))
    keys = {"value": value, "text": text, "odd": pc.not_equal(spelling, text), "spelling": spelling}
    order = pc.sort_indices(pa.record_batch(keys), [(name, "ascending") for name in keys])
    text = text.take(order)
    new = np.ones(len(text), dtype=bool)
    new[1:] = pc.not_equal(text[1:], text[:-1]).to_numpy(zero_copy_only=False)
    place = np.empty(len(text), dtype=np.int32)
    place[order.to_numpy()] = np.cumsum(new) - 1
    return spelling.take(order).filter(new), place[encoded.indices.to_numpy()]
