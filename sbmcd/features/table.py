"""Turns named columns of numbers and categories into a matrix, the same way every time."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sbmcd.core.graph import Features
from sbmcd.core.membership import one_hot

Column: TypeAlias = Any
"""A cell for each node: NumPy floats with NaN where missing, or Arrow strings with nulls."""

_DENSE_SHARE = 0.25
"""A matrix is kept dense when at least this share of it is not zero."""


def fold(text: str) -> str:
    """What is left of a name or a category without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def why_useless(column: Column) -> str | None:
    """Why a column cannot tell groups of nodes apart, if so."""
    if isinstance(column, np.ndarray):
        known = column[~np.isnan(column)]
        return "constant" if not len(known) or known.min() == known.max() else None
    codes, categories = _categories(column)
    counts = np.bincount(codes[codes >= 0])
    if not categories or counts[0] == len(column):
        return "constant"
    return "name-like" if (counts == 1).sum() > 0.8 * counts.sum() else None


def learn_encoding(columns: Mapping[str, Column]) -> dict[str, Any]:
    """How to encode each column, as plain JSON. Neither row nor column order changes it."""
    rules: list[dict[str, Any]] = []
    for name in sorted(columns, key=_natural_order):
        column = columns[name]
        if isinstance(column, np.ndarray):
            known = np.sort(column[~np.isnan(column)])
            median = known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2
            rules.append({"name": name, "fill": float(median) + 0.0})
        else:
            rules.append({"name": name, "categories": _categories(column)[1]})
    return {"kind": "table", "columns": rules}


def encode(columns: Mapping[str, Column], encoding: dict[str, Any]) -> Features:
    """A missing number becomes the median; a missing or unseen category becomes all zeros."""
    blocks, names = [], []
    for rule in encoding["columns"]:
        name, column = rule["name"], columns[rule["name"]]
        if "fill" in rule:
            values = np.where(np.isnan(column), rule["fill"], column)
            rows = np.flatnonzero(values)
            blocks.append(sparse.csc_array((values[rows], rows, [0, len(rows)]), (len(values), 1)))
            names.append(name)
        else:
            codes, categories = _categories(column, rule["categories"])
            blocks.append(one_hot(codes, len(categories)).tocsc())
            names.extend(f"{name}={category}" for category in categories)
    matrix = sparse.hstack(blocks, format="csc")
    dense = matrix.nnz >= _DENSE_SHARE * matrix.shape[0] * matrix.shape[1]
    return Features(matrix.toarray(order="C") if dense else matrix.tocsr(), encoding, tuple(names))


def _categories(column: pa.Array, known: list[str] | None = None) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the categories, or -1, and the categories."""
    encoded = column.dictionary_encode()
    folded = [fold(cell) for cell in encoded.dictionary.to_pylist()]
    categories = sorted(set(folded)) if known is None else known
    place = {category: index for index, category in enumerate(categories)}
    codes = np.array([*(place.get(cell, -1) for cell in folded), -1])
    return codes[pc.fill_null(encoded.indices, -1).to_numpy()], categories


def _natural_order(name: str) -> list[Any]:
    """Puts f2 before f10."""
    parts = re.split(r"([0-9]{1,18})", fold(name))
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]
