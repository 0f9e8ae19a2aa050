"""The one rule that chooses among candidates of all scales.

    worth = gain * sqrt(agreement) * exp(-price * doubt * entropy)

Agreement is how closely the other searches came to a candidate, and doubt is its lack where the
gain peaks. A peak that was found twice is the answer, however fine it is. On real graphs the
gain keeps rising with detail that no two searches share, and a coarser partition is worth more.
Under doubt many candidates are worth about the same, and the one most like the others is taken.
"""

from dataclasses import dataclass

import numpy as np

from sbmcd.constants import AGREEMENT_POWER, BREADTH, LEAST_GAIN, PEAK, PRICE_OF_DOUBT, SAME
from sbmcd.search.candidates import Candidate
from sbmcd.search.pool import Pool


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    agreement: float
    doubt: float


def choose(pool: Pool, gains: np.ndarray | None = None, doubts: bool = True) -> Choice:
    """`gains` stand in for the candidates' own.

    A cover is chosen without `doubts`: nodes that the searches disagree on can be in both.
    """
    gains = pool.gains if gains is None else gains
    peak = gains.argmax()
    if gains[peak] <= 0:
        return Choice(pool.candidates[peak], 0.0, 0.0)
    agreement, gains = pool.agreements(gains), np.maximum(gains / gains[peak], 1e-9)
    again = np.where(pool.owners == pool.owners[peak], gains > 1 - 1e-9, pool.alike[peak] >= SAME)
    if np.count_nonzero(again) > 1:
        return Choice(pool.candidates[peak], float(agreement[peak]), 0.0)
    doubt = doubts * (1 - agreement[gains >= PEAK].max())
    worth = np.log(gains) + AGREEMENT_POWER * np.log(agreement)
    worth -= PRICE_OF_DOUBT * doubt * pool.entropies
    worth[gains < LEAST_GAIN] = -np.inf
    best = (pool.alike @ np.exp((worth - worth.max()) / (BREADTH * doubt**2 + 1e-9))).argmax()
    return Choice(pool.candidates[best], float(agreement[best]), float(doubt))
