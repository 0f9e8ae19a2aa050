"""The Python API's estimator, in scikit-learn's style, over the command line's workflows."""

import os
from collections.abc import Hashable
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from sbmcd.api import CommunitiesLike, FeaturesLike, GraphLike, PathLike, node_sets
from sbmcd.compute.threads import on_machine
from sbmcd.config.fit import Machine, Settings
from sbmcd.config.keywords import from_keywords
from sbmcd.config.reading import ReadOptions
from sbmcd.core.assignment import Assignment
from sbmcd.core.graph import Matrix
from sbmcd.core.notes import Notebook
from sbmcd.errors import InputError, SbmcdError
from sbmcd.formats.changes import changes_table
from sbmcd.formats.model import read_model, write_model
from sbmcd.formats.objects import is_path, listed
from sbmcd.formats.output import atomic_output, check_outputs
from sbmcd.metrics.borders import confidences
from sbmcd.metrics.changes import Changes
from sbmcd.metrics.profiles import block_matrix
from sbmcd.report.files import check_names, notebook_html, write_plot, write_report
from sbmcd.stages.model import Model, Result
from sbmcd.workflows.frames import as_frame
from sbmcd.workflows.knowledge import load_guide
from sbmcd.workflows.objects import Given, load_objects
from sbmcd.workflows.summary import summarize


class NotFittedError(SbmcdError, ValueError, AttributeError):
    """A result was asked for before `fit`."""


@dataclass(frozen=True)
class _Run:
    given: Given
    result: Result
    reading: ReadOptions
    call: str
    notes: list[str]


@dataclass(kw_only=True, eq=False, repr=False)
class CommunityDetector:
    """Finds the communities of a graph, and how many there are.

    The parameters are the flags of `sbmcd fit`; None leaves one at its preset's value.

    >>> detector = CommunityDetector(overlap=True).fit("edges.csv", features="nodes.csv")
    >>> detector.n_communities_, detector.labels_, detector.communities_
    """

    k: int | None = None
    max_k: int | None = None
    min_size: int | None = None
    resolution: float | None = None
    overlap: bool | None = None
    hierarchy: bool | None = None
    level: int | None = None
    max_size: int | None = None
    split: int | None = None
    structure: str | None = None
    trials: int | None = None
    seed: int | None = None
    preset: str | None = None
    loss: str | None = None
    encoder: str | None = None
    node_inputs: str | None = None
    epochs: int | None = None
    max_epochs: int | None = None
    check_every: int | None = None
    patience: int | None = None
    layers: int | None = None
    hidden: int | None = None
    dropout: float | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    regularizer: float | None = None
    negatives: int | None = None
    balanced: bool | None = None
    markov_time: int | None = None
    activation: str | None = None
    latent: int | None = None
    refine: bool | None = None
    device: str | None = None
    threads: int | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_spelt(self.get_params())})"

    def _repr_html_(self) -> str | None:
        """What a notebook shows of a fit."""
        if not hasattr(self, "_last"):
            return None
        run = self._run
        return notebook_html(run.given.graph, run.result.membership, self.summary_, repr(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            "clusterer", TargetTags(False), input_tags=InputTags(sparse=True, pairwise=True)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params():
            raise InputError(f"There is no parameter '{min(unknown)}'. See get_params().")
        vars(self).update(parameters)
        return self

    def fit(
        self,
        graph: GraphLike = None,
        features: FeaturesLike = None,
        *,
        known: CommunitiesLike = None,
        match: CommunitiesLike | Self = None,
        update: CommunitiesLike | Self = None,
        **reading: Any,
    ) -> Self:
        """`reading` takes the flags that read a graph, such as `directed=True, weight="bytes"`.

        `known` gives some nodes' groups, as a file, a mapping or a Series. `update` is an earlier
        answer to start from, and `match` one that gives only its numbers: a file, a mapping from
        node to number, or a detector.
        """
        settings, machine = self._options()
        options, notebook = from_keywords(ReadOptions, reading), Notebook()
        given = load_objects(graph := listed(graph), features, options, notebook)
        guides = {"known": known, "match": match, "update": update}
        shown = {
            name: each if is_path(each) or each is None else ... for name, each in guides.items()
        }
        for name, each in guides.items():
            if isinstance(each, CommunityDetector) and name != "known":
                guides[name] = (
                    each._run.result.membership if hasattr(each, "_last") else each._model
                )

        def predicted(model: Model) -> Assignment:
            return self._assign(graph, features, reading, model)[1]

        guide = load_guide(
            given.graph, settings, predicted, notebook, **guides, nodes=given.nodes, reading=options
        )

        from sbmcd.workflows.fit import fit

        result = fit(given.graph, settings, machine, notebook, guide=guide)
        inputs = ["graph", "features" * (features is not None), _spelt(reading | shown)]
        call = f"sbmcd.{self!r}.fit({', '.join(filter(None, inputs))})"
        self.model_, self._last = result.model, _Run(given, result, options, call, notebook.notes)
        return self

    def fit_predict(
        self, graph: GraphLike = None, features: FeaturesLike = None, **keywords: Any
    ) -> np.ndarray:
        return self.fit(graph, features, **keywords).labels_

    def predict(
        self, graph: GraphLike = None, features: FeaturesLike = None, **reading: Any
    ) -> np.ndarray:
        """Each node's strongest community, or -1, without training."""
        given, assignment = self._assign(graph, features, reading)
        return assignment.labels[given.rows]

    def predict_proba(
        self,
        graph: GraphLike = None,
        features: FeaturesLike = None,
        *,
        sparse_output: bool = False,
        **reading: Any,
    ) -> Matrix:
        """Nodes x community numbers. A row sums to 1, or to 0 if nothing places the node.

        With `sparse_output` it is a CSR array, which stays small where communities are many.
        """
        given, assignment = self._assign(graph, features, reading)
        probabilities = assignment.softened(given.graph).matrix[given.rows]
        return probabilities if sparse_output else probabilities.toarray()

    def predict_communities(
        self, graph: GraphLike = None, features: FeaturesLike = None, **reading: Any
    ) -> list[set[Hashable]]:
        """The nodes of each community, by number."""
        given, assignment = self._assign(graph, features, reading)
        return node_sets(given.nodes, assignment.matrix[given.rows])

    def predict_levels(
        self, graph: GraphLike = None, features: FeaturesLike = None, **reading: Any
    ) -> np.ndarray:
        """Nodes x nested levels, the coarsest first."""
        return _levels_of(*self._assign(graph, features, reading))

    @property
    def nodes_(self) -> list[Hashable]:
        """The nodes, in the order of `labels_`."""
        return list(self._run.given.nodes)

    @property
    def labels_(self) -> np.ndarray:
        """Each node's strongest community, or -1."""
        return self._run.result.membership.labels[self._run.given.rows]

    @property
    def levels_(self) -> np.ndarray:
        """Nodes x nested levels, the coarsest first. One of them is `labels_`."""
        return _levels_of(self._run.given, self._run.result.membership)

    @property
    def confidence_(self) -> np.ndarray:
        return confidences(self._run.result.membership)[self._run.given.rows]

    @property
    def communities_(self) -> list[set[Hashable]]:
        """The nodes of each community, by number: NetworkX's form, which can hold overlap."""
        given = self._run.given
        return node_sets(given.nodes, self._run.result.membership.matrix[given.rows])

    @property
    def n_communities_(self) -> int:
        return self._model.k

    @property
    def groups_(self) -> list[str | None]:
        """For each community's number, the name of its known group, or None."""
        if self._model.groups is None:
            raise NotFittedError("This detector has no groups. Fit it with known=.")
        return [name or None for name in self._model.groups]

    @property
    def changes_(self) -> list[dict[str, Any]]:
        """The rows of `--changes`."""
        result, graph = self._run.result, self._run.given.graph
        if result.guide.earlier is None:
            raise NotFittedError("This detector has no earlier answer. Fit it with update=.")
        changes = Changes.between(result.guide.earlier, result.membership)
        return changes_table(changes, graph).to_pylist()

    @property
    def block_matrix_(self) -> np.ndarray:
        """The mean weight of a pair of nodes, from the row's community to the column's."""
        return block_matrix(self._run.given.graph, self._run.result.membership.matrix)

    @property
    def summary_(self) -> dict[str, Any]:
        """What `--summary` writes, with the profiles under `communities`."""
        with on_machine(self._options()[1]):
            facts = summarize(self._run.given.graph, self._run.result)
        facts["settings"] |= asdict(self._run.reading)
        return facts

    @property
    def notes_(self) -> list[str]:
        """What was read, assumed, merged and dropped."""
        return list(self._run.notes)

    def to_frame(self) -> Any:
        """The assignments as a pandas data frame: the columns of `-o`, and `name` if any."""
        return as_frame(self._run.given, self._run.result.membership)

    def save(self, path: PathLike) -> None:
        """Write the model, for `load` and for `sbmcd predict`."""
        with atomic_output(_writable(path)) as file:
            write_model(self._model, file)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A detector that can predict. The file does not hold the graph or its `labels_`."""
        model = read_model(os.fspath(path))
        detector = cls(**asdict(model.settings))
        detector.model_ = model
        return detector

    def save_report(self, path: PathLike, title: str = "the graph") -> None:
        run, path = self._run, _writable(path)
        check_names(report=path)
        facts, about = self.summary_, {"title": title, "command": run.call}
        write_report(run.given.graph, run.result, facts, path, notes=run.notes, **about)

    def save_plot(self, path: PathLike) -> None:
        """Draw the communities, as .png, .svg or .pdf."""
        run, path = self._run, _writable(path)
        check_names(plot=path)
        write_plot(run.given.graph, run.result.membership, self.summary_, path)

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("This detector has no model. Call fit or load first.")
        return self.model_

    @property
    def _run(self) -> _Run:
        if not hasattr(self, "_last"):
            raise NotFittedError("This detector has not seen a graph. Call fit first.")
        return self._last

    def _options(self) -> tuple[Settings, Machine]:
        parameters = self.get_params()
        machine = {item.name: parameters.pop(item.name) for item in fields(Machine)}
        return from_keywords(Settings, parameters), from_keywords(Machine, machine)

    def _assign(
        self,
        graph: GraphLike,
        features: FeaturesLike,
        reading: dict[str, Any],
        model: Model | None = None,
    ) -> tuple[Given, Assignment]:
        model = model or self._model
        options = from_keywords(ReadOptions, reading).or_like(model.directed, bool(model.sides))
        given = load_objects(graph, features, options, encoding=model.encoding)

        from sbmcd.workflows.predict import predict

        return given, predict(model, given.graph, self._options()[1])


def _levels_of(given: Given, assignment: Assignment) -> np.ndarray:
    if assignment.levels is None:
        raise NotFittedError("This detector has no levels. Fit it with hierarchy=True.")
    return assignment.levels[given.rows]


def _writable(path: PathLike) -> str:
    check_outputs([os.fspath(path)], [])
    return os.fspath(path)


def _spelt(keywords: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in keywords.items() if value is not None)
