"""Each search proposes partitions of one view, from coarse to fine, and has them judged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import entr

from sbmcd.cluster.leiden import leiden
from sbmcd.constants import SLACK
from sbmcd.core.membership import by_size, renumber
from sbmcd.model.evidence import Evidence
from sbmcd.model.merges import merged_to
from sbmcd.search.views import Units, View

_K_RATIO = 1.3
_LOWEST, _HIGHEST = 2.0**-8, 2.0**30


@dataclass(frozen=True)
class Candidate:
    labels: np.ndarray
    evidence: Evidence
    view: str
    by_graph: bool
    """Whether Leiden proposed it, and not k-means."""
    resampled: Callable[[np.random.Generator], np.ndarray] | None = None
    """Makes the proposal again, from a resampling of the edges."""

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def entropy(self) -> float:
        return entropy(self.labels)


Judge = Callable[[np.ndarray], Candidate]


def by_leiden(units: Units, judge: Judge, step: float, rng: np.random.Generator) -> list[Candidate]:
    """From resolution 1 down to the coarsest partition, and up while the gain rises."""
    first = step ** (rng.random() - 0.5)

    def judged(resolution: float, labels: np.ndarray) -> Candidate:
        again = partial(_resampled, units, resolution) if units.rounds == 1 else None
        return replace(judge(units.of_nodes(labels)), resampled=again)

    found = [judged(*each) for each in _coarser(units, first, step, rng)]
    best, falls = found[0].evidence.gain, 0
    for each in _finer(units, first, step, rng):
        found.append(last := judged(*each))
        falls = falls + 1 if last.evidence.gain < best - SLACK * abs(best) and last.k > 1 else 0
        best = max(best, last.evidence.gain)
        if falls * np.log2(step) >= 1 or (falls and last.entropy > 4):
            break
    return found


def by_k_means(view: View, most: int, judge: Judge, rng: np.random.Generator) -> list[Candidate]:
    """At values of k that grow by a factor, and then closing in on the one that gains most."""
    ks = np.rint(2 * _K_RATIO ** np.arange(rng.random() - 1, 30)).astype(int)
    found = {k: judge(view.k_means(k, rng)) for k in np.unique(ks[(ks >= 2) & (ks <= most)])}
    while found:
        best = max(found, key=lambda k: found[k].evidence.gain)
        below = max((k for k in found if k < best), default=best)
        above = min((k for k in found if k > best), default=best)
        if above == best or not (
            between := {(below + best) // 2, (best + above + 1) // 2} - {*found}
        ):
            break
        found |= {k: judge(view.k_means(k, rng)) for k in sorted(between)}
    return list(found.values())


def cut_to(
    units: Units, k: int, unlinked: bool, step: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Partitions into k from Leiden's finer ones: their largest k, and their merges."""
    first, finer = step ** (rng.random() - 0.5), list[np.ndarray]()
    for _, labels in _coarser(units, first, step, rng):
        finer.append(labels)
        if entropy(labels) < np.log(k) / 2:
            break
    finer.reverse()
    for _, labels in _finer(units, first, step, rng):
        if finer[-1].max() >= k - 1 and entropy(finer[-1]) > np.log(1.5 * k):
            break
        finer.append(labels)
    for labels in [each for each in finer if each.max() >= k - 1][:6]:
        yield units.of_nodes(merged_to(units.counts.merged(labels), k, unlinked)[labels])
        if labels.max() >= k:
            ranks = by_size(units.of_nodes(labels))
            yield renumber(np.where(ranks < k, ranks, -1))


def _coarser(
    units: Units, first: float, step: float, rng: np.random.Generator
) -> Iterator[tuple[float, np.ndarray]]:
    """Each begins from the last, until no link is left between the communities."""
    resolution, labels = first, leiden(units.graph, first, rng)
    yield resolution, labels
    while units.graph.merged(labels).links.nnz:
        if (resolution := resolution / _stride(resolution, step)) < _LOWEST:
            return
        labels = leiden(units.graph, resolution, rng, units.rounds, start=labels)
        yield resolution, labels


def _finer(
    units: Units, first: float, step: float, rng: np.random.Generator
) -> Iterator[tuple[float, np.ndarray]]:
    """Until each unit is on its own."""
    resolution = first
    while (resolution := resolution * _stride(resolution, step)) < _HIGHEST:
        yield resolution, (labels := leiden(units.graph, resolution, rng, units.rounds))
        if labels.max() + 1 == len(labels):
            return


def _resampled(units: Units, resolution: float, rng: np.random.Generator) -> np.ndarray:
    upper = sparse.triu(units.graph.links, format="csr")
    upper.data = upper.data * rng.exponential(size=upper.nnz)
    graph = replace(units.graph, links=(upper + upper.T).tocsr())
    return units.of_nodes(leiden(graph, resolution, rng))


def _stride(resolution: float, step: float) -> float:
    """Steps are longer far from resolution 1."""
    return step if 1 / 6 < resolution < 3 else max(step, 2)


def entropy(labels: np.ndarray) -> float:
    """Of the communities' shares of the nodes."""
    return float(entr(np.bincount(labels) / len(labels)).sum())
