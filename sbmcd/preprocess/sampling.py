"""The rows that stand for many in a fit."""

import numpy as np

from sbmcd.core.graph import Matrix

SAMPLE = 40_000


def sample_of(rows: Matrix) -> Matrix:
    """All rows, or of many a fixed choice that no period in their order can bias."""
    if (count := rows.shape[0]) <= SAMPLE:
        return rows[:]
    return rows[np.sort(np.random.default_rng(0).choice(count, SAMPLE, replace=False))]
