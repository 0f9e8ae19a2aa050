"""Matrix files: NumPy's `.npy`, SciPy's and NOCD's `.npz`, `.mtx`, `.h5ad`. Never unpickled."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import Layout
from sbmcd.core.graph import LazyRows, Matrix
from sbmcd.core.ids import canonical, numbered
from sbmcd.core.observer import Observer
from sbmcd.formats import annotated
from sbmcd.formats.source import FREE_CELLS, InMemory, Source, open_source

FORMATS = ("npy", "npz", "mtx", "h5ad")

_BUNDLED = {
    "edges": ("adj_matrix", "adj"),
    "features": ("attr_matrix", "attr", "features", "x"),
    "labels": ("labels", "y"),
}
_NOT_A_NUMBER = re.compile(rb"(?i)[^-+.0-9enafity\s]")
_CELLS_AT_ONCE = 1 << 22


class _OnDisk(Source):
    """A `.npy` file at the path `name`, of which `data` is only the signature."""


def open_features(path: str, layout: Layout, observer: Observer) -> Source:
    """`open_source`, except that an uncompressed `.npy` file is left on the disk."""
    with suppress(OSError):
        if path != "-" and Path(path).is_file() and layout.format in (None, "npy"):
            with Path(path).open("rb") as file:
                if (head := file.read(6)) == b"\x93NUMPY":
                    return _OnDisk(path, head, layout, observer)
    return open_source(path, layout, observer)


def read_rows(source: Source, lazily: bool = False) -> tuple[Matrix, pa.Array]:
    """A matrix of features as finite floats, and the ids of its rows.

    The rows are in the canonical order of the ids. `lazily` leaves a `.npy` file on the disk.
    """
    source = annotated.loaded(source)
    matrix = read_matrix(source, "features")
    ids = numbered(matrix.shape[0])
    if source.format == "h5ad":
        ids, place = canonical(annotated.ids_of(source))
        matrix = matrix[place.argsort()]
    small = matrix.dtype.itemsize <= 2 or matrix.dtype.str[1:] == "f4"
    dtype = np.float32 if small else np.float64

    def finite(rows: Matrix, first: int) -> Matrix:
        bad = ~np.isfinite(stored(rows))
        refuse_values(source, rows, bad, "is not a finite number. Fill it in.", first)
        return rows

    def read(rows: slice | np.ndarray) -> Matrix:
        """A file is mapped anew each time, as a map keeps in memory what was read through it."""
        return (read_matrix(source, "features") if isinstance(source, _OnDisk) else matrix)[rows]

    if sparse.issparse(matrix):
        return finite(matrix, 0).astype(dtype, copy=False), ids
    lazily, step = lazily and isinstance(source, _OnDisk), -(-_CELLS_AT_ONCE // matrix.shape[1])
    held = np.empty(0 if lazily else matrix.shape, dtype)
    for first in range(0, len(matrix), step):
        rows = finite(read(slice(first, first + step)), first)
        if not lazily:
            held[first : first + step] = rows
    return LazyRows(matrix.shape, lambda rows: np.array(read(rows), dtype)) if lazily else held, ids


def read_matrix(source: Source, part: str, name: str | None = None) -> Matrix:
    """A dense or CSR matrix of real numbers. `part` chooses from a file that holds several.

    `name` is the user's own choice among AnnData's graphs.
    """
    with source.parsing(f"a matrix (.{source.format})"):
        if isinstance(source, InMemory) and source.format == "npy":
            matrix = source.content
        elif source.format == "h5ad":
            matrix = annotated.matrix_of(source, part, name)
        elif source.format == "mtx":
            matrix = _read_market(source)
        elif isinstance(source, _OnDisk):
            matrix = np.load(source.name, mmap_mode="r", allow_pickle=False)
        elif source.format == "npy":
            matrix = np.load(io.BytesIO(source.data), allow_pickle=False)
        else:
            matrix = _read_archive(source, part)
        if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or 0 in matrix.shape:
            raise source.error(
                f"expected a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}. "
                "Save one row for each node."
            )
        if not sparse.issparse(matrix):
            return matrix.reshape(len(matrix), -1)
        source.check_declared(matrix.shape[0], "rows")
        source.check_declared(matrix.shape[-1], "columns", FREE_CELLS)
        if isinstance(source, InMemory):  # What follows would rearrange the caller's arrays.
            matrix = matrix.copy()
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        matrix = sparse.csr_array(matrix.reshape(matrix.shape[0], -1))
        matrix.sum_duplicates()
        return matrix


def refuse_values(
    source: Source, matrix: Matrix, bad: np.ndarray, complaint: str, first_row: int = 0
) -> None:
    """Raise at the first of the `stored` values that is bad, if any."""
    if bad.any():
        at = int(bad.argmax())
        if sparse.issparse(matrix):
            row, column = np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at]
        else:
            row, column = divmod(at, matrix.shape[1])
        value = stored(matrix).flat[at]
        raise source.error(
            f"{value} in row {first_row + row}, column {column} (from 0) {complaint}"
        )


def stored(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def _read_market(source: Source) -> Matrix:
    from scipy.io import mminfo, mmread

    text = "\n".join(source.text().strip().splitlines()).encode() + b"\n"
    # SciPy keeps whatever starts like a number of the banner's kind: 0 of `0,7`, and 2 of `2.7`.
    text = re.sub(rb"(?i)\A(.*)\binteger\b", rb"\1real", text, count=1)
    comments = re.match(rb"(?:\s*%.*\n)*", text)
    if comments and comments[0] and (odd := _NOT_A_NUMBER.search(text, comments.end())):
        message = "expected plain numbers, with a decimal point. Correct the line."
        raise source.error(message, text.count(b"\n", 0, odd.start()) + 1)
    rows, columns, entries, *_ = mminfo(io.BytesIO(text))
    source.check_declared(rows, "rows")
    source.check_declared(max(columns, entries), "columns or entries", FREE_CELLS)
    return mmread(io.BytesIO(text), spmatrix=False)


def open_archive(source: Source) -> Any:
    source.archive()
    return np.load(io.BytesIO(source.data), allow_pickle=False)


def _read_archive(source: Source, part: str) -> Matrix:
    archive = open_archive(source)
    if "format" in archive:
        return sparse.load_npz(io.BytesIO(source.data))
    for name in _BUNDLED[part]:
        for prefix in (f"{name}.", f"{name}_"):
            if f"{prefix}indptr" in archive:
                arrays = tuple(archive[prefix + item] for item in ("data", "indices", "indptr"))
                return sparse.csr_array(arrays, shape=tuple(archive[f"{prefix}shape"]))
        if name in archive:
            return archive[name]
    if len(archive.files) != 1:
        raise source.error(
            f"none of its arrays ({', '.join(archive.files[:12])}) holds the {part}. "
            "Save the matrix alone, with scipy.sparse.save_npz or numpy.save."
        )
    return archive[archive.files[0]]
