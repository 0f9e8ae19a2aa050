"""The words that tell a community from the other nodes."""

from itertools import islice

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from sbmcd.core.graph import Features
from sbmcd.core.membership import entry_rows, largest_entries, one_hot

WORDS = 6
_LEAST_NATS = 4.5
"""As a score of 3 standard errors, so that few words are telling by chance."""


def telling_words(tables: list[Features], members: sparse.csr_array) -> list[list[str]]:
    """For each column of `members`, the words that most raise the odds of being one.

    A word's score is its term in the relative entropy: the members that have it, times the log
    of their share over the others' share.
    """
    texts = [each for each in tables if each.words]
    if not texts:
        return [[] for _ in range(members.shape[1])]
    has = sparse.hstack([sparse.csr_array(each.matrix[:, each.is_word]) for each in texts], "csr")
    names, places = np.unique([word for each in texts for word in each.words], return_inverse=True)
    has = (has @ one_hot(places)).sign()
    written = 1.0 * (np.diff(has.indptr) > 0)
    inside = (members.T @ has).tocsr()
    found, sizes = inside.data, (written @ members)[entry_rows(inside)]
    elsewhere = (has.sum(axis=0)[inside.indices] - found + 1) / (written.sum() - sizes + 2)
    scores = rel_entr(found, sizes * elsewhere)
    nats = scores + rel_entr(sizes - found, sizes * (1 - elsewhere))
    inside.data = np.where((scores > 0) & (nats >= _LEAST_NATS) & (found > 1), scores, 0)
    inside.eliminate_zeros()
    entries, counts = largest_entries(inside, WORDS)
    words = iter(names[inside.indices[entries]].tolist())
    return [list(islice(words, count)) for count in counts]
