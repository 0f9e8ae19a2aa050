"""Free text as a bag of words, in any language that parts its words by spaces or punctuation."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.membership import one_hot

VOCABULARY = 20
"""A column keeps this many words times the root of its cells, as a language's words grow (Heaps).
Rarer ones would let any small group of nodes look distinct."""
COMMONEST = 2 / 3
"""A word that a larger share of the cells have tells of the language, and not of the subject."""
WORDS_PER_CELL = 4
"""The mean at which a column is text. Names of people and places are shorter."""

_NAMED = re.compile(r"title|abstract|descr|summary|bio|text|keyword|tags|comment")
_BETWEEN_WORDS = r"[^\p{L}\p{M}\p{N}\x{200c}\x{200d}]+"
_SAMPLE, _ROWS_AT_ONCE = 2000, 20_000


def is_text(name: str, column: pa.Array) -> bool:
    """Most cells differ and have several words. Under a name such as `title`, two will do."""
    cells = column.drop_null()
    if 2 * len(distinct := cells.unique()) <= len(cells) or not len(cells):
        return False
    sample = distinct.take(pc.sort_indices(distinct)[:: 1 + len(distinct) // _SAMPLE])
    if _NAMED.search(name.casefold()):
        return _counts(sample)[0].sum() >= 2 * len(sample)
    spaced = pc.list_flatten(pc.utf8_split_whitespace(sample))
    return pc.sum(pc.match_substring_regex(spaced, r"\p{L}")).as_py() >= WORDS_PER_CELL * len(
        sample
    )


def vocabulary(column: pa.Array) -> list[str]:
    """The commonest words that at least two cells share, in alphabetical order."""
    counts, words = _counts(column)
    cells = np.bincount(counts.indices, minlength=len(words))
    filled = len(column) - column.null_count
    usable = np.flatnonzero((cells > 1) & (cells <= COMMONEST * filled))
    ranked = sorted(zip((-cells[usable]).tolist(), words.take(usable).to_pylist(), strict=True))
    return sorted(word for _, word in ranked[: int(VOCABULARY * filled**0.5)])


def bag(column: pa.Array, known: Sequence[str]) -> sparse.csr_array:
    """Cells x known words: how often each occurs."""
    counts, words = _counts(column)
    places = pc.index_in(words, pa.array(known, words.type)).fill_null(-1).to_numpy()
    return (counts @ one_hot(places, len(known))).sorted_indices()


def _counts(column: pa.Array) -> tuple[sparse.csr_array, pa.Array]:
    """Cells x words, and the words. Only the distinct runs between spaces are looked into."""
    cells = column.cast(pa.large_string()).fill_null("")
    starts = range(0, len(cells), _ROWS_AT_ONCE)
    tallies = [_tally(pc.utf8_split_whitespace(cells[at : at + _ROWS_AT_ONCE])) for at in starts]
    runs = pa.concat_arrays([runs for _, runs in tallies]).dictionary_encode()
    folded = [unicodedata.normalize("NFKC", run).casefold() for run in runs.dictionary.to_pylist()]
    parts, words = _tally(pc.split_pattern_regex(pa.array(folded, cells.type), _BETWEEN_WORDS))
    # A number or a lone letter of an alphabet is no word. A syllable or an ideograph may be.
    kept = pc.match_substring_regex(words, r"\p{L}.|.\p{L}|\p{Han}|\p{Hangul}")
    parts = parts[:, np.flatnonzero(kept.to_numpy(zero_copy_only=False))][runs.indices.to_numpy()]
    by_run = sparse.block_diag([tally for tally, _ in tallies], "csr")
    return by_run @ parts, words.filter(kept)


def _tally(lists: pa.Array) -> tuple[sparse.csr_array, pa.Array]:
    """Lists x distinct items, and those items."""
    items = lists.values.dictionary_encode()
    arrays = np.ones(len(items)), items.indices.to_numpy(), lists.offsets.to_numpy()
    tally = sparse.csr_array(arrays, (len(lists), len(items.dictionary)), copy=True)
    tally.sum_duplicates()
    return tally, items.dictionary
