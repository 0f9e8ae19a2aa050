"""Assignments as a pandas data frame, with the nodes as the caller knows them."""

from typing import Any

import numpy as np

from sbmcd.core.membership import Membership
from sbmcd.core.sides import SideNode
from sbmcd.errors import SbmcdError
from sbmcd.formats.assignments import as_table
from sbmcd.workflows.objects import Given


def as_frame(given: Given, membership: Membership) -> Any:
    """The rows and columns that `-o` writes, in the caller's order, and then any names."""
    try:
        import pandas as pd
    except ImportError:
        raise SbmcdError("A data frame needs pandas: pip install pandas.") from None

    table, rows = as_table(membership, given.graph)
    if given.graph.captions is not None:
        table = table.append_column("name", given.graph.shown.take(rows))
    places = np.argsort(given.rows)[rows]
    order = np.argsort(places, kind="stable")
    nodes = [node.id if isinstance(node, SideNode) else node for node in given.nodes]
    frame = table.take(order).to_pandas()
    frame["node"] = pd.Series([nodes[place] for place in places[order].tolist()])
    return frame
