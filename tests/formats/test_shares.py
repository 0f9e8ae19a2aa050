"""Each member of a world reads its own rows of the features."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.observer import SILENT
from sbmcd.errors import InputError
from sbmcd.formats import matrices
from sbmcd.formats.features import read_features
from sbmcd.neural.world import World

MATRIX = np.arange(33).reshape(11, 3)


def read(path):
    options = ReadOptions()
    source = matrices.open_features(str(path), options.feature_layout, SILENT)
    return read_features([source], options, None, None, lazily=True)


def member(rank, size):
    world = World()
    world.rank, world.size = rank, size
    return world


def as_csv(path):
    path.write_text("id,a,b,c\n" + "".join(f"{a // 3},{a},{b},{c}\n" for a, b, c in MATRIX[::-1]))


def gzipped(path):
    np.save(plain := path.with_suffix(""), MATRIX)
    path.write_bytes(gzip.compress(Path(plain).read_bytes()))


WRITERS = {
    "rows.npy": lambda path: np.save(path, MATRIX.astype(np.float32)),
    "columns.npy": lambda path: np.save(path, np.asfortranarray(MATRIX, ">i2")),
    "x.npy.gz": gzipped,
    "x.npz": lambda path: sparse.save_npz(path, sparse.csr_array(MATRIX)),
    "x.csv": as_csv,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_shares_make_up_the_matrix(tmp_path, monkeypatch, name):
    monkeypatch.setattr(matrices, "_CELLS_AT_ONCE", 7)
    WRITERS[name](tmp_path / name)
    found, worlds = read(tmp_path / name), [member(rank, 3) for rank in range(3)]
    shares = [sparse.csr_array(world.own(found.features.matrix)) for world in worlds]
    assert [share.shape[0] for share in shares] == [3, 4, 4]
    assert len(found.ids) == 11
    np.testing.assert_array_equal(sparse.vstack(shares).toarray(), MATRIX)


def test_a_bad_value_is_named_by_its_row_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "_CELLS_AT_ONCE", 7)
    np.save(tmp_path / "x.npy", np.where(MATRIX == 31, np.nan, MATRIX))
    with pytest.raises(InputError, match=r"x\.npy: nan in row 10, column 1"):
        read(tmp_path / "x.npy")


def test_a_truncated_file_is_refused(tmp_path):
    np.save(path := tmp_path / "x.npy", MATRIX)
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match="cannot be read as a matrix"):
        read(path)


def test_a_member_allocates_only_its_rows_of_a_npy_file(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "_CELLS_AT_ONCE", 100_000)
    np.save(path := tmp_path / "x.npy", np.ones((1000, 1000), np.float32))
    tracemalloc.start()
    member(1, 4).own(read(path).features.matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2
