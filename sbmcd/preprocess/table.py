"""Turns named columns of numbers, categories and text into a matrix, the same way every time."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.graph import Features, Matrix
from sbmcd.core.membership import one_hot
from sbmcd.preprocess.words import bag

type Column = Any
"""A cell for each node: NumPy floats with NaN where missing, or Arrow strings with nulls."""

_DENSE_SHARE = 0.25
"""A matrix is kept dense when at least this share of it is not zero."""
_ROWS_AT_ONCE = 2000


def caseless(text: str) -> str:
    """What is left of a name or a category without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def why_useless(column: Column) -> str | None:
    """Why a column cannot tell groups of nodes apart, if so."""
    if isinstance(column, np.ndarray):
        least, most = (end.reduce(column, initial=np.nan) for end in (np.fmin, np.fmax))
        return None if least < most else "constant"
    codes, categories = _categories(column)
    counts = np.bincount(codes[codes >= 0])
    if not categories or counts[0] == len(column):
        return "constant"
    return "name-like" if (counts == 1).sum() > 0.8 * counts.sum() else None


def learn_encoding(columns: Mapping[str, Column], words: Mapping[str, list[str]]) -> dict[str, Any]:
    """How to encode each column, as plain JSON. Neither row nor column order changes it.

    `words` has the vocabulary of each column of text.
    """
    rules: list[dict[str, Any]] = []
    for name in sorted(columns, key=_natural_order):
        column = columns[name]
        if isinstance(column, np.ndarray):
            median = _median(column[~np.isnan(column)])
            rules.append({"name": name, "fill": float(median) + 0.0})
        elif name in words:
            rules.append({"name": name, "words": words[name]})
        else:
            rules.append({"name": name, "categories": _categories(column)[1]})
    return {"kind": "table", "columns": rules}


def _median(values: np.ndarray) -> float:
    """Reorders the values. Halving comes first, so that no sum overflows."""
    middle = len(values) // 2
    values.partition(middle)
    below = values[middle] if len(values) % 2 else values[:middle].max()
    return below / 2 + values[middle] / 2


def encode(columns: Mapping[str, Column], encoding: dict[str, Any]) -> Features:
    """A missing number is marked, and becomes the median; a new category or word is left out."""
    blocks, names, gaps = [], list[str](), {}
    for rule in encoding["columns"]:
        name, column = rule["name"], columns[rule["name"]]
        if "fill" in rule:
            missing = np.isnan(column)
            blocks.append(
                (np.where(missing, rule["fill"], column) if missing.any() else column)[:, None]
            )
            gaps[len(names)] = np.flatnonzero(missing)
            names.append(name)
        elif "words" in rule:
            blocks.append(bag(column, rule["words"]))
            names.extend(f"{name}: {word}" for word in rule["words"])
        else:
            codes, categories = _categories(column, rule["categories"])
            blocks.append(one_hot(codes, len(categories)))
            names.extend(f"{name}={category}" for category in categories)
    filled = sum(b.nnz if sparse.issparse(b) else np.count_nonzero(b != 0) for b in blocks)
    dense = filled >= _DENSE_SHARE * blocks[0].shape[0] * len(names)
    matrix = (_stack_dense if dense else _stack_sparse)(blocks)
    return Features(matrix, encoding, tuple(names), gaps=_marks(gaps, matrix.shape))


def _marks(rows: dict[int, np.ndarray], shape: tuple[int, int]) -> sparse.csr_array | None:
    """From the marked rows of each column."""
    columns = np.repeat(list(rows), [len(each) for each in rows.values()])
    if not len(columns):
        return None
    cells = np.concatenate(list(rows.values())), columns
    return sparse.csr_array((np.ones(len(columns), bool), cells), shape)


def _stack_dense(blocks: list[Matrix]) -> np.ndarray:
    """Side by side in C order, a few rows at a time so that the cache holds them."""
    blocks = [block.toarray() if sparse.issparse(block) else block for block in blocks]
    matrix = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)))
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        turned = np.concatenate([block[rows].T for block in blocks])
        np.add(turned.T, 0.0, out=matrix[rows])  # which makes -0.0 plain zero
    return matrix


def _stack_sparse(blocks: list[Matrix]) -> sparse.csr_array:
    def by_column(block: Matrix) -> sparse.csc_array:
        if sparse.issparse(block):
            return block.tocsc()
        rows = np.flatnonzero(block != 0)
        return sparse.csc_array((block[rows, 0], rows, [0, len(rows)]), block.shape)

    return sparse.hstack([by_column(block) for block in blocks], format="csc").tocsr()


def _categories(column: pa.Array, known: list[str] | None = None) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the categories, or -1, and the categories."""
    encoded = column.dictionary_encode()
    folded = [caseless(cell) for cell in encoded.dictionary.to_pylist()]
    categories = sorted(set(folded)) if known is None else known
    place = {category: index for index, category in enumerate(categories)}
    codes = np.array([*(place.get(cell, -1) for cell in folded), -1])
    return codes[pc.fill_null(encoded.indices, -1).to_numpy()], categories


def _natural_order(name: str) -> list[Any]:
    """Puts f2 before f10."""
    parts = re.split(r"([0-9]{1,18})", caseless(name))
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]
