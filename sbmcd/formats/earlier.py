"""Reads earlier assignments under their own community numbers, gaps and all."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from sbmcd.config.reading import Layout, ReadOptions
from sbmcd.core.ids import canonical
from sbmcd.core.membership import Membership
from sbmcd.core.observer import SILENT, Observer
from sbmcd.formats.graphs.reader import WITH_ATTRIBUTES, read_graph_file
from sbmcd.formats.nodes import names_ids
from sbmcd.formats.source import open_source
from sbmcd.formats.tables.reader import Expected, read_table, words_above_numbers
from sbmcd.formats.tables.rows import matches


def read_earlier(path: str, observer: Observer = SILENT) -> Membership:
    """Ids come from the first column, numbers from the one headed community or else the second."""
    source = open_source(path, Layout(), observer)
    if source.format in WITH_ATTRIBUTES:
        table = read_graph_file(source, ReadOptions()).nodes
    else:
        table = read_table(source, Expected(names_ids, lambda t: bool(words_above_numbers(t))))
    remedy = "Give --match the assignments that an earlier fit wrote."
    named = table.headed("community")
    if not named and table.width != 2:
        raise source.error(f"no column is headed community. {remedy}")
    index = named[0] if named else 1
    bad = ~matches(table.column(index), "-1|[0-9]{1,6}")
    table.refuse(bad, index, f"is not a community's number, from -1 to 999999. {remedy}")

    ids, nodes = canonical(table.ids(0))
    numbers = table.column(index).cast(pa.int64()).to_numpy()
    placed = numbers >= 0
    entries = np.ones(placed.sum()), (nodes[placed], numbers[placed])
    return Membership(ids, sparse.csr_array(entries, (len(ids), numbers.max() + 1)).sign())
