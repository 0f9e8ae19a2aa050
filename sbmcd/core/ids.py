"""Node ids: when two are the same, and their order."""

import unicodedata
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def numbered(count: int, first: int = 0) -> pa.Array:
    """The ids of nodes that a file only counts."""
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def as_integers(ids: pa.Array) -> pa.Array | None:
    """The ids as integers, if none is negative and each would be spelt the same on the way back."""
    if not pc.all(pc.ascii_is_decimal(ids), skip_nulls=False).as_py():
        return None
    lengths = pc.binary_length(ids)
    if (pc.max(lengths.filter(pc.starts_with(ids, "0"))).as_py() or 1) > 1:
        return None
    with suppress(pa.ArrowInvalid):
        return ids.cast(pa.int32() if pc.max(lengths).as_py() < 10 else pa.int64())
    return None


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


def strays(ids: pa.Array) -> pa.Array:
    """The few ids that are not integers where nearly all are, such as R's `NA` and `1e+05`."""
    others = ids.filter(pc.invert(pc.ascii_is_decimal(pc.ascii_ltrim(ids, "-"))))
    return others if len(others) <= len(ids) / 20 else others[:0]


def positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each of `ids` first occurs in `among`, or -1."""
    keys, known = as_integers(ids), as_integers(among)
    if keys is None or known is None:
        keys, known = composed(ids), composed(among.cast(ids.type))
    elif (table := _table_for(known)) is not None:
        table[known.to_numpy()[::-1]] = np.arange(len(known))[::-1]
        return table.take(keys.to_numpy(), mode="clip")
    found = pc.index_in(keys, value_set=known)
    return found.fill_null(-1).to_numpy()


def canonical(ids: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids in an order that depends only on them, and each given id's place in it.

    Integers come first, by value; then other text, by code point. Of the spellings that
    are `composed` alike, the plainest is kept.
    """
    if (integers := as_integers(ids)) is not None:
        distinct, (place,) = distinct_integers([integers])
        return distinct, place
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


def distinct_integers(groups: list[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """`canonical` for several arrays of integers of one type, which may be chunked."""
    whole = pa.chunked_array([c for group in groups for c in pa.chunked_array(group).chunks])
    table = _table_for(whole)
    if table is None:
        encoded = whole.dictionary_encode().combine_chunks()
        distinct, table = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
        whole, table = pa.chunked_array([encoded.indices]), table.astype(np.int32)
    else:
        for chunk in whole.chunks:
            table[chunk.to_numpy()] = 0
        distinct = np.flatnonzero(table == 0)
        table[distinct] = np.arange(len(distinct))
    places, done = np.empty(len(whole), np.int32), 0
    for chunk in whole.chunks:
        table.take(chunk.to_numpy(), out=places[done : (done := done + len(chunk))], mode="clip")
    ends = np.cumsum([len(group) for group in groups])
    return pa.array(distinct).cast(pa.string()), np.split(places, ends[:-1])


def _table_for(integers: pa.Array) -> np.ndarray | None:
    """-1 for each number from 0 to one past the largest, unless they are too few for that."""
    least, most = pc.min_max(integers).as_py().values()
    dense = len(integers) and least >= 0 and most < 2 * len(integers) + 1000
    return np.full(most + 2, -1, np.int32) if dense else None
