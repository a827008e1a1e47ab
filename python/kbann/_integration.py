"""One classifier from several experts, some of which may be scikit-learn's."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from . import _labels, _native
from ._classifiers import ExpertClassifier, RandomState, declare, seed_of
from ._experts import Expert, Figures, Model, PathLike, load
from ._frames import MISSING, Frame, TableLike
from .errors import KbannError, KbannWarning

# On so many rows, a model that makes no mistake has more likely seen them than not.
SUSPICIOUSLY_MANY_ROWS = 100


class IntegratingClassifier(ExpertClassifier):
    """Combines experts without changing any of them, as `kbann integrate` does.

    Parameters
    ----------
    experts
        Two or more, each alone or in a pair after its name: a `Theory`, a `Model`, the path of either, `"mlp:N"` for
        a new network, `"column:NAME"` for predictions that are in `X`, or a scikit-learn classifier. One that is
        fitted is taken as it is. One that is not is fitted here, and is judged on rows that it has not seen.
    method
        `"auto"` is the most accurate. The other three are the paper's.
    freeze
        Whether `"competitive"` holds new networks, instead of training them with its gate.
    learn
        Whether networks that were given go on learning.
    gate_hidden, hierarchy
        The `"competitive"` gate's hidden units, and how many gates there are under one more.
    random_state, n_jobs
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
        method: Literal["auto", "competitive", "cooperative", "tree"] = "auto",
        freeze: bool = False,
        learn: bool = False,
        gate_hidden: int | None = None,
        hierarchy: int | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.experts = experts
        self.method = method
        self.freeze = freeze
        self.learn = learn
        self.gate_hidden = gate_hidden
        self.hierarchy = hierarchy
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A fitted classifier, from a model file. Its labels are the classes as the experts declare them."""
        classifier = cls()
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

    def fit(self, X: TableLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value of `groups`, such as one patient's, stay together in every fold."""
        frame, labels = self._read(X, y)
        experts = self._resolve()
        given = [expert for _, expert in experts if isinstance(expert, Expert)]
        first = given[0] if given else declare(frame, labels)
        inputs = list(dict.fromkeys(name for own in given for name in own.inputs)) if given else frame.names
        codes, keys = _labels.encode(first._inner, labels), _labels.group_keys(groups, frame.rows)
        label_of_class = _labels.by_class(first._inner, labels, codes)
        seed = seed_of(self.random_state)

        estimators = {}
        opinions: dict[str, NDArray[np.float64]] = {}
        requests: list[tuple[str, _native.Expert | str | list[str]]] = []
        for name, expert in experts:
            if isinstance(expert, Expert | str):
                requests.append((name, expert._inner if isinstance(expert, Expert) else expert))
                continue
            estimators[name], chances = _audition(name, expert, X, label_of_class, codes, keys, seed)
            own = _columns(name, first, chances)
            opinions |= own
            requests.append((name, list(own)))

        examples = (frame.named(inputs).extended(opinions), codes, keys)
        options = self.get_params(deep=False) | {"random_state": seed}
        native, summary = _native.integrate(requests, None if given else first._inner, examples, options, self.n_jobs)
        self.estimators_, self.summary_ = estimators, Figures(*summary)
        return self._adopt(Model._of(native), label_of_class, frame, inputs)

    def opinions(self, X: TableLike) -> dict[str, NDArray[np.float64]]:
        """The scikit-learn experts' probabilities: the columns that `model_`, or its file, needs beside `X`."""
        check_is_fitted(self)
        columns: dict[str, NDArray[np.float64]] = {}
        for name, estimator in self.estimators_.items():
            columns |= _columns(name, self.model_, _probabilities(name, estimator, X, self._label_of_class))
        return columns

    def _frame(self, X: TableLike) -> Frame:
        frame = super()._frame(X)
        return frame.extended(self.opinions(X)) if self.estimators_ else frame

    def _resolve(self) -> list[tuple[str, Any]]:
        """Each expert's name, with an `Expert`, a request for the library to read, or an estimator."""
        if not isinstance(self.experts, list | tuple):
            raise TypeError(f"`experts` must be a list, and it is {self.experts!r}")
        resolved: dict[str, Any] = {}
        for own in self.experts:
            name, expert = own if isinstance(own, tuple) else (None, own)
            if isinstance(expert, ExpertClassifier) and _is_fitted(expert) and not getattr(expert, "estimators_", {}):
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


def _is_fitted(estimator: Any) -> bool:
    """What has no `fit` can only be taken as it is."""
    try:
        if hasattr(estimator, "fit"):
            check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _columns(name: str, expert: Expert, chances: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    return {f"{name}_p_{own[0]}": chances[:, code] for code, own in enumerate(expert._inner.spellings)}


def _probabilities(name: str, estimator: Any, X: TableLike, label_of_class: NDArray[Any]) -> NDArray[np.float64]:
    """A column for each class, in the library's order. An estimator that gives only answers is taken as certain."""
    if hasattr(estimator, "predict_proba"):
        labels, chances = estimator.classes_, estimator.predict_proba(X)
    else:
        labels, places = np.unique(estimator.predict(X), return_inverse=True)
        chances = np.eye(len(labels))[places]
    classes = label_of_class.tolist()
    if strange := [label for label in np.asarray(labels).tolist() if label not in classes]:
        raise KbannError(f"the expert `{name}` has the class {strange[0]!r}, and the labels are {classes}")
    placed = np.zeros((len(chances), len(classes)))
    placed[:, [classes.index(label) for label in np.asarray(labels).tolist()]] = np.clip(chances, 0, 1)
    return placed


def _audition(
    name: str,
    estimator: Any,
    X: TableLike,
    label_of_class: NDArray[Any],
    codes: NDArray[np.uint16],
    keys: NDArray[np.uint64] | None,
    seed: int | None,
) -> tuple[Any, NDArray[np.float64]]:
    """The fitted estimator, and the probabilities from which the combiner learns how far to trust it."""
    labelled = np.flatnonzero(codes != MISSING)
    if _is_fitted(estimator):
        chances = _probabilities(name, estimator, X, label_of_class)
        if len(labelled) >= SUSPICIOUSLY_MANY_ROWS and np.array_equal(chances.argmax(1)[labelled], codes[labelled]):
            warnings.warn(
                f"the expert `{name}` is right on every row; if it was fitted on them, it will be trusted too much. "
                "Integrate on other rows, or pass it unfitted",
                KbannWarning,
                stacklevel=3,
            )
        return estimator, chances

    def fitted_on(rows: NDArray[np.intp]) -> Any:
        return clone(estimator).fit(_rows(X, rows), label_of_class[codes[rows]])

    folds = _native.deal_folds(codes[labelled], None if keys is None else keys[labelled], seed)
    chances = np.zeros((len(codes), len(label_of_class)))
    for fold in np.unique(folds):
        seen, unseen = labelled[folds != fold], labelled[folds == fold]
        if len(seen):
            chances[unseen] = _probabilities(name, fitted_on(seen), _rows(X, unseen), label_of_class)
    return fitted_on(labelled), chances


def _rows(X: TableLike, rows: NDArray[np.intp]) -> TableLike:
    return _safe_indexing(X if hasattr(X, "__getitem__") else np.asarray(X), rows)
