"""The default's last step: from the network's beliefs to the answer that was asked for."""

from dataclasses import dataclass, replace

import numpy as np

from sbmcd.core.assignment import Assignment
from sbmcd.core.guide import Known
from sbmcd.core.membership import by_size, one_hot, strongest
from sbmcd.errors import InputError
from sbmcd.metrics.succession import continued, successors
from sbmcd.preprocess.preparation import Prepared
from sbmcd.search.levels import Nesting
from sbmcd.search.partition import Partition, Verdict
from sbmcd.stages.labelling import Beliefs, Labelling
from sbmcd.stages.levels import Levels
from sbmcd.stages.network import Job


@dataclass(frozen=True)
class Answer:
    """The last two stages, and their part of a `Result`."""

    labelling: Labelling
    levels: Levels | None
    membership: Assignment
    verdict: Verdict
    stabilities: np.ndarray
    contradicted: dict[int, str | None]


def fit_answer(
    beliefs: Beliefs, partition: Partition, job: Job, rng: np.random.Generator
) -> Answer:
    settings, prepared, labels = job.settings, beliefs.prepared, beliefs.labels
    stabilities = partition.stabilities(one_hot(labels), one_scale=True)
    accuracy = partition.accuracy(labels, stabilities, rng)
    labelling = Labelling.fit(beliefs, settings, rng, accuracy, job.guide.known)
    found, levels = labelling.apply(beliefs, settings), None
    if settings.has_levels:
        levels = _levels(prepared, found.labels, partition, job, rng)
        found = levels.apply(prepared, found, settings.hierarchy)

    stabilities = np.append(stabilities, -1)[continued(one_hot(labels), found.matrix)]
    if (stabilities < 0).any():  # What was split off or added may come back at any scale.
        others = partition.stabilities(found.matrix, one_scale=bool(settings.level))
        stabilities = np.where(stabilities < 0, others, stabilities)
    contradicted = {}
    if known := job.guide.known:
        found = replace(found, groups=_group_names(labelling, levels, known))
        names, moved = dict(enumerate(known.names)), partition.moved(labels, held=known.groups < 0)
        contradicted = {
            int(at): names.get(moved[at])
            for at in np.flatnonzero(moved != labels)
            if known.groups[at] >= 0
        }
    verdict = partition.verdict(found.labels)
    return Answer(labelling, levels, found, verdict, stabilities, contradicted)


def _group_names(labelling: Labelling, levels: Levels | None, known: Known) -> tuple[str, ...]:
    """The start's first communities are the groups. A part of one has its name too."""
    names = [known.names[each] if each < len(known.names) else "" for each in labelling.order]
    if levels is None:
        return tuple(names)
    sources = (one_hot(levels.paths[:, levels.answer]).T @ one_hot(levels.parents)).tocsr()
    sole = np.where(np.diff(sources.indptr) == 1, strongest(sources), -1)
    return tuple(np.array([*names, ""], object)[sole])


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
