"""Integer ids that a program has written as floats: `1e+05`, `3.00E+00` or `7.0`."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from sbmcd.core.ids import as_integers, positions
from sbmcd.formats.source import Source
from sbmcd.formats.tables.rows import mask, matches

_EXPONENT = r"-?\d([.,]\d+)?e\+\d\d?"
_POINT = r"(-?(?:0|[1-9]\d*))\.0+"


def as_plain_integers(source: Source, ids: pa.Array) -> pa.Array:
    """Where all ids are whole numbers, each in plain digits. Any other ids stay as they are."""
    plain = mask(pc.ascii_is_decimal(pc.ascii_ltrim(ids, "-")))
    others = ids.filter(~plain)
    if not len(others) or not all(
        matches(some, f"{_EXPONENT}|{_POINT}").all() for some in (others[:10], others)
    ):
        return ids
    if not plain.any() and matches(others, _POINT).all():
        return ids  # No node has two spellings.
    encoded = others.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    values = [Decimal(text.replace(",", ".")) for text in spellings]
    if any(value != int(value) for value in values):
        return ids
    trimmed = len({len(value.as_tuple().digits) for value in values}) > 1
    digits = pa.array([str(int(value)) for value in values], ids.type)
    known = mask(pc.is_in(digits, ids))
    for text, value, is_known in zip(spellings, values, known, strict=True):
        if not is_known and _is_rounded(value, trimmed or "e" in text):
            raise source.error(
                f"the id '{text}' may have lost digits, so that several nodes have become one. "
                "Export the ids again, as text or with all their digits."
            )
    source.note(f"ids such as '{spellings[0]}' are read as integers, here {int(values[0])}.")
    return pc.replace_with_mask(ids, pa.array(~plain), digits.take(encoded.indices))


def _is_rounded(value: Decimal, shortest: bool) -> bool:
    """R and Python write a round number in its `shortest` form. Excel and `%g` keep six digits."""
    _, digits, power = value.as_tuple()
    return int(power) > 0 and not (shortest and len(digits) < 6 and digits[-1] != 0)


def spelt_as(ids: pa.Array, known: pa.Array) -> pa.Array:
    """One file's ids, with `7.0` or `7` as another file's `known` ids have it.

    If either file has both spellings, they are two nodes.
    """
    if not any(pc.any(pc.match_substring(each, ".0")).as_py() for each in (ids, known)):
        return ids
    own, other = (pc.replace_substring_regex(x, f"^{_POINT}$", r"\1") for x in (ids, known))
    if len(own.unique()) < len(ids.unique()) or len(other.unique()) < len(known.unique()):
        return ids
    if as_integers(known) is not None:
        return own
    places = positions(own, other)
    return pc.coalesce(known.cast(ids.type).take(pa.array(places, mask=places < 0)), ids)
