"""The start's partition, under what the user knows."""

from dataclasses import replace

import numpy as np

from sbmcd.preprocess.preparation import Prepared
from sbmcd.search.known import with_known
from sbmcd.search.partition import Partition, find_partition
from sbmcd.search.update import updated
from sbmcd.stages.network import Job


def guided_partition(prepared: Prepared, job: Job, rng: np.random.Generator) -> Partition:
    settings, known, old = job.settings, job.guide.known, job.guide.start
    all_known = known is not None and settings.k == len(known.names)
    free = replace(settings, k=None) if old is not None or all_known else settings
    partition = find_partition(prepared, free, rng, job.observer, brief=old is not None)
    if old is not None:
        partition = updated(partition, old, settings)
    if known:
        partition = with_known(partition, prepared, known, settings, rng, old is not None)
    return partition
