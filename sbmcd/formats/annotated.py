"""AnnData, in memory or as `.h5ad`: cells with names, a graph of neighbours, and features."""

import io
from typing import Any

import pyarrow as pa

from sbmcd.config.reading import Layout
from sbmcd.core.graph import Matrix
from sbmcd.formats.source import InMemory, Source
from sbmcd.formats.tables.table import shown


def graphs_of(data: Any) -> list[str]:
    """The names of its graphs. Scanpy's own comes alone, and distances are not weights."""
    names = [name for name in data.obsp if name.endswith("connectivities")]
    return ["connectivities"] if "connectivities" in names else names


def loaded(source: Source) -> Source:
    """The same source, with the file's AnnData read once."""
    if source.format != "h5ad" or isinstance(source, InMemory):
        return source
    try:
        import anndata
        import h5py
    except ImportError:
        raise source.error("reading AnnData takes an extra: pip install 'sbmcd[h5ad]'.") from None
    sizes: list[int] = []
    with source.parsing("AnnData"):
        with h5py.File(io.BytesIO(source.data)) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
            source.check_expansion(sum(sizes))
            data = anndata.io.read_elem(file)
        if not isinstance(data, anndata.AnnData):
            raise source.error("this HDF5 file is not AnnData. Save it with write_h5ad.")
    return InMemory(source.name, b"", Layout("h5ad"), source.observer, data)


def matrix_of(source: Source, part: str, name: str | None) -> Matrix:
    """For `edges`, the graph of that `name` or the usual one. Else the features."""
    data = _content(source)
    if part == "edges":
        names = graphs_of(data) if name is None else [name]
        if len(names) != 1 or names[0] not in data.obsp:
            raise source.error(
                f"expected one graph in obsp, which has {shown(list(data.obsp)) or 'nothing'}. "
                "Name it with --weight, run scanpy.pp.neighbors, or give the file as --features."
            )
        source.note(f"edges from obsp['{names[0]}'].")
        return data.obsp[names[0]]
    reduced = "X_pca" in data.obsm
    if not reduced and data.X is None:
        raise source.error("it has neither obsm['X_pca'] nor X to serve as features.")
    source.note("features from obsm['X_pca']." if reduced else "features from X.")
    matrix = data.obsm["X_pca"] if reduced else data.X[:]
    return matrix.to_numpy() if hasattr(matrix, "columns") else matrix


def ids_of(source: Source) -> pa.Array:
    names = _content(source).obs_names
    if not names.is_unique:
        raise source.error(
            f"several cells are named '{names[names.duplicated()][0]}'. Run obs_names_make_unique."
        )
    return pa.array(names.astype(str).tolist(), pa.string())


def cells_of(source: Source) -> Source:
    """The table `obs`, with the cells' names first."""
    table = pa.Table.from_pandas(_content(source).obs, preserve_index=False)
    table = table.replace_schema_metadata().add_column(0, "id", ids_of(source))
    return InMemory(source.name, b"", Layout("parquet", prefix="truth-"), source.observer, table)


def _content(source: Source) -> Any:
    assert isinstance(source, InMemory)
    return source.content
