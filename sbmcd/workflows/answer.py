"""The default's last step: from the network's beliefs to the answer that was asked for."""

import numpy as np

from sbmcd.core.assignment import Assignment
from sbmcd.core.membership import by_size, one_hot
from sbmcd.errors import InputError
from sbmcd.metrics.succession import continued, successors
from sbmcd.preprocess.preparation import Prepared
from sbmcd.search.levels import Nesting
from sbmcd.search.partition import Partition
from sbmcd.stages.labelling import Beliefs, Labelling
from sbmcd.stages.levels import Levels
from sbmcd.stages.network import Job


def fit_answer(
    beliefs: Beliefs, partition: Partition, job: Job, rng: np.random.Generator
) -> tuple[Labelling, Levels | None, Assignment, np.ndarray]:
    """The last two stages, what they give, and the stability of each of its communities."""
    settings, prepared, labels = job.settings, beliefs.prepared, beliefs.labels
    stabilities = partition.stabilities(one_hot(labels), one_scale=True)
    accuracy = partition.accuracy(labels, stabilities, rng)
    labelling = Labelling.fit(beliefs, settings, rng, accuracy)
    found, levels = labelling.apply(beliefs, settings), None
    if settings.has_levels:
        levels = _levels(prepared, found.labels, partition, job, rng)
        found = levels.apply(prepared, found, settings.hierarchy)
    if settings.level:
        return labelling, levels, found, partition.stabilities(found.matrix, one_scale=True)
    # A community that was split off or added may come back at any scale.
    same = np.append(stabilities, -1)[continued(one_hot(labels), found.matrix)]
    if (same < 0).any():
        same = np.where(same < 0, partition.stabilities(found.matrix, one_scale=False), same)
    return labelling, levels, found, same


def _levels(
    prepared: Prepared, labels: np.ndarray, partition: Partition, job: Job, rng: np.random.Generator
) -> Levels:
    settings, placed = job.settings, labels >= 0
    links = prepared.among(placed).links
    nesting = Nesting.around(labels, partition.searches, settings.min_size)
    if settings.level:
        nesting = nesting.chosen(settings.level)
    if settings.max_size:
        nesting = nesting.capped(links, settings.min_size, settings.max_size, rng)
    if settings.split is None:
        return Levels.fit(prepared, labels, nesting)

    whole = one_hot(by_size(nesting.answer))
    if earlier := job.guide.earlier:
        order = successors(earlier.communities.matrix[placed], whole)
        whole = whole @ one_hot(order, whole.shape[1]).T.tocsr()
    if not (chosen := whole @ (np.arange(whole.shape[1]) == settings.split) > 0).any():
        raise InputError(f"There is no community {settings.split} to split.")
    parts = nesting.divided(links, chosen, settings.min_size, rng)
    if parts.at == nesting.at:
        job.observer.note(f"Community {settings.split} has no parts, and stays whole.")
    order = successors(whole, one_hot(by_size(parts.answer)))
    return Levels.fit(prepared, labels, parts).reordered(order)
