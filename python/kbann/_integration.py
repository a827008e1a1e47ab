"""One classifier from several experts, some of which may be scikit-learn's."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from . import _estimators, _frames, _goals, _labels, _native
from ._classifiers import ExpertClassifier, RandomState, seed_of
from ._experts import Expert, Figures, Model, PathLike, load
from ._frames import Frame, Names, TableLike
from ._goals import ClassWeight, Shares


class IntegratingClassifier(ExpertClassifier):
    """Combines experts without changing any of them, as `kbann integrate` does.

    Parameters
    ----------
    experts
        Two or more, each alone or in a pair after its name: a `Theory`, a `Model`, the path of either, `"mlp:N"` for
        a new network, `"column:NAME"` for predictions that are in `X`, or a scikit-learn classifier. One that is
        fitted is kept as it is, and one that is not is fitted here. Either is judged on rows that it has not seen.
    columns
        The names of the columns, in order, for tables that have none.
    method
        `"auto"` is the most accurate. The other three are the paper's.
    freeze
        Whether `"competitive"` holds new networks, instead of training them with its gate.
    learn
        Whether networks that were given go on learning.
    gate_hidden, hierarchy
        The `"competitive"` gate's hidden units, and how many gates there are under one more.
    class_weight, min_recall, max_rate, random_state, n_jobs
        As for `KbannClassifier`.

    Attributes
    ----------
    model_
        The mixture, as a `Model`.
    estimators_
        The fitted scikit-learn experts, by name. `model_` reads their probabilities from columns: see `opinions`.
    summary_
        What `kbann integrate` prints: the scores on the training rows, and each expert's share of them.
    """

    model_: Model
    estimators_: dict[str, Any]
    summary_: Figures

    def __init__(
        self,
        experts: Sequence[Any] = (),
        *,
        columns: Names = None,
        method: Literal["auto", "competitive", "cooperative", "tree"] = "auto",
        freeze: bool = False,
        learn: bool = False,
        gate_hidden: int | None = None,
        hierarchy: int | None = None,
        class_weight: ClassWeight = None,
        min_recall: Shares = None,
        max_rate: Shares = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.experts = experts
        self.columns = columns
        self.method = method
        self.freeze = freeze
        self.learn = learn
        self.gate_hidden = gate_hidden
        self.hierarchy = hierarchy
        self.class_weight = class_weight
        self.min_recall = min_recall
        self.max_rate = max_rate
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: PathLike, *, columns: Names = None) -> Self:
        """A fitted classifier, from a model file. Its labels are the classes as the experts declare them."""
        classifier = cls(columns=columns)
        classifier.estimators_ = {}
        return classifier._adopt_file(path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """An expert that has a name is a parameter, and so are its own, as in `forest__max_depth`."""
        parameters: dict[str, Any] = super().get_params(deep)
        for name, expert in self._pairs().items() if deep else []:
            own = expert.get_params() if hasattr(expert, "get_params") else {}
            parameters |= {name: expert} | {f"{name}__{key}": value for key, value in own.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        self.experts = parameters.pop("experts", self.experts)
        if replaced := {name: parameters.pop(name) for name in self._pairs() if name in parameters}:
            self.experts = [
                (own[0], replaced.get(own[0], own[1])) if isinstance(own, tuple) else own for own in self.experts
            ]
        super().set_params(**parameters)
        return self

    def _pairs(self) -> dict[str, Any]:
        experts = self.experts if isinstance(self.experts, list | tuple) else []
        return dict(own for own in experts if isinstance(own, tuple))

    def fit(
        self, X: TableLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Rows that share a value of `groups`, such as one patient's, stay together in every fold."""
        experts = self._resolve()
        given = [expert for _, expert in experts if isinstance(expert, Expert)]
        inputs = list(dict.fromkeys(name for own in given for name in own.inputs))
        X = _frames.plain(X, inputs)
        frame, labels = self._read(X, y, inputs)
        first, inputs = (given[0], inputs) if given else (self._declare(frame, labels), frame.names)
        (codes, labelling), keys = self._encode(first, labels), _labels.group_keys(groups, frame.rows)
        named = frame.bound(inputs)
        seed, weights = seed_of(self.random_state), _goals.row_weights(sample_weight, frame.rows)

        estimators = {}
        opinions: dict[str, NDArray[np.float64]] = {}
        requests: list[tuple[str, _native.Expert | str | list[str]]] = []
        for name, expert in experts:
            if isinstance(expert, Expert | str):
                requests.append((name, expert._inner if isinstance(expert, Expert) else expert))
                continue
            table = _estimators.table_for(expert, X, named.names, named.names)
            folds = _native.deal_folds([own._inner for own in given or [first]], (named, codes, keys, None), seed)
            estimators[name], chances = _estimators.out_of_fold(name, expert, table, labelling, codes, folds, weights)
            own = _columns(name, first, chances)
            opinions |= own
            requests.append((name, list(own)))

        examples = (named.extended(opinions), codes, keys, weights)
        goal = _goals.goal(first._inner, self.class_weight, self.min_recall, self.max_rate, labelling.labels)
        options = self.get_params(deep=False) | goal | {"random_state": seed}
        native, summary = _native.integrate(requests, None if given else first._inner, examples, options, self.n_jobs)
        self.estimators_, self.summary_ = estimators, Figures(*summary)
        return self._adopt(Model._of(native), labelling, frame, inputs)

    def opinions(self, X: TableLike, *, columns: Names = None) -> dict[str, NDArray[np.float64]]:
        """The scikit-learn experts' probabilities: the columns that `model_`, or its file, needs beside `X`."""
        check_is_fitted(self)
        X = _frames.plain(X, self._inputs)
        names = super()._frame(X, columns).names
        opinions: dict[str, NDArray[np.float64]] = {}
        for name, estimator in self.estimators_.items():
            table = _estimators.table_for(estimator, X, names, self._positions or names)
            opinions |= _columns(name, self.model_, _estimators.probabilities(name, estimator, table, self._labelling))
        return opinions

    def _frame(self, X: TableLike, columns: Names) -> Frame:
        check_is_fitted(self)
        if not self.estimators_:
            return super()._frame(X, columns)
        X = _frames.plain(X, self._inputs)
        return super()._frame(X, columns).extended(self.opinions(X, columns=columns))

    def _resolve(self) -> list[tuple[str, Any]]:
        """Each expert's name, with an `Expert`, a request for the library to read, or an estimator."""
        if not isinstance(self.experts, list | tuple):
            raise TypeError(f"`experts` must be a list, and it is {self.experts!r}")
        resolved: dict[str, Any] = {}
        for own in self.experts:
            name, expert = own if isinstance(own, tuple) else (None, own)
            if (
                isinstance(expert, ExpertClassifier)
                and hasattr(expert, "model_")
                and not getattr(expert, "estimators_", {})
            ):
                expert = expert.model_
            elif isinstance(expert, os.PathLike) or (isinstance(expert, str) and not _native.is_request(expert)):
                expert = load(expert)
            elif not isinstance(expert, Expert | str) and not hasattr(expert, "predict"):
                raise TypeError(f"an expert is a theory, a model, a path or a classifier, and {expert!r} is none")
            stem = name = name or _name_of(expert)
            for count in range(2, len(resolved) + 2):
                name = f"{stem} ({count})" if name in resolved else name
            resolved[name] = expert
        return list(resolved.items())


def _name_of(expert: Any) -> str:
    if isinstance(expert, Expert):
        return os.path.basename(expert.name)
    return expert if isinstance(expert, str) else type(expert).__name__


def _columns(name: str, expert: Expert, chances: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    return {f"{name}_p_{own[0]}": chances[:, code] for code, own in enumerate(expert._inner.spellings)}
