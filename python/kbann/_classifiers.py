"""Theories and trained models as scikit-learn classifiers."""

import numbers
import warnings
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _frames, _labels, _native
from ._experts import Expert, ExpertLike, Figures, Model, PathLike, Theory, as_expert, load
from ._frames import MISSING, Frame, TableLike
from .errors import DataError, KbannError, KbannWarning

RandomState = int | np.random.RandomState | np.random.Generator | None


class ExpertClassifier(ClassifierMixin, BaseEstimator):
    """What the classifiers share: one expert, and the caller's label for each of its classes."""

    model_: Expert
    classes_: NDArray[Any]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Each row's most probable class, as one of `classes_`."""
        codes = self._answers(X)
        return self._label_of_class.take(codes)

    def predict_proba(self, X: TableLike) -> NDArray[np.float64]:
        """A row for each row, and a column for each of `classes_`."""
        frame = self._frame(X)
        return self.model_._inner.probabilities(frame, self._class_order, self.n_jobs)

    def explain(self, X: TableLike, row: int = 0) -> Figures:
        """Why one row, counting from 0, gets its answer."""
        frame = self._frame(X)
        return self.model_.explain(frame, row)

    def save(self, path: PathLike) -> None:
        """Writes the file that the command line and `kbann.load` read."""
        check_is_fitted(self)
        self.model_.save(path)

    def _answers(self, X: TableLike) -> NDArray[np.uint16]:
        frame = self._frame(X)
        return self.model_._inner.answers(frame, self.n_jobs)

    def _frame(self, X: TableLike) -> Frame:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return _frames.read_for(self._positions, X, type(self).__name__)

    def _read(self, X: TableLike, y: ArrayLike | None) -> tuple[Frame, NDArray[Any]]:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        frame = _frames.read(X)
        if not frame.rows or not frame.names:
            lacking = "feature" if frame.rows else "sample"
            raise DataError(
                f"X has 0 {lacking}(s) (shape={frame.rows, len(frame.names)}) while a minimum of 1 is required."
            )
        if np.asarray(y).ndim == 2:
            y = column_or_1d(np.asarray(y), warn=True)
        return frame, _labels.flat(y, frame.rows)

    def _adopt(self, model: Expert, labels: NDArray[Any], frame: Frame | None, inputs: list[str]) -> Self:
        """`labels` are in the order of the model's classes. `inputs` name the columns of a frame that has no names."""
        order = np.argsort(labels)
        self.model_, self.classes_ = model, labels[order]
        self._label_of_class, self._class_order = labels, order.tolist()
        self._positions = frame.names if frame and frame.is_named else inputs
        self.n_features_in_ = len(self._positions)
        self.__dict__.pop("feature_names_in_", None)
        if not frame or frame.is_named:
            self.feature_names_in_ = np.array(self._positions, object)
        return self

    def _adopt_file(self, path: PathLike) -> Self:
        model = load(path)
        if isinstance(model, Theory):
            raise KbannError(f"{path} is a theory, and not a model\nhelp: pass it to the classifier, and call `fit`")
        return self._adopt(model, np.array(model.classes), None, model.inputs)


def seed_of(random_state: RandomState) -> int | None:
    if random_state is None:
        return None
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(np.iinfo(np.int32).max))
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def declare(frame: Frame, labels: NDArray[Any]) -> Theory:
    """A theory without rules, which declares the table as it is."""
    classes = np.array(_labels.distinct(labels))
    check_classification_targets(classes)
    if len(classes) < 2:
        raise DataError("the labels have one class, or none, so there is nothing to decide")
    names = None if classes.dtype == bool else [str(label) for label in classes.tolist()]
    native, left_out = _native.declare(frame, names)
    for note in left_out:
        warnings.warn(note, KbannWarning, stacklevel=3)
    return Theory._of(native)


class KbannClassifier(ExpertClassifier):
    """Trains a theory on labelled rows, as `kbann train` does.

    Parameters
    ----------
    theory
        A `Theory`, a `Model` to go on from, or the path of either. Without one, it learns from the data alone, which
        suits only the `"auto"` and `"plain"` recipes.
    recipe
        `"auto"` is the most accurate. `"network"` is one network, `"classic"` is the paper's backpropagation, and
        `"plain"` ignores the rules.
    daid
        Whether DAID's weights are the starting point.
    class_weight
        What an error on each class costs: `"balanced"`, or a dict from labels to weights.
    hidden, batch, epochs
        The `"plain"` recipe's hidden units, rows for one step, and passes over the rows. Other recipes ignore them.
    random_state
        The same number gives the same model, as `--seed` does. None is the command line's default seed.
    n_jobs
        How many threads to use: one for each core, unless `OMP_NUM_THREADS` says otherwise. It never changes a result.

    Attributes
    ----------
    model_
        The trained `Model`.
    summary_
        What `kbann train` prints.
    classes_
        A label for each of the theory's classes, sorted.
    """

    model_: Model
    summary_: Figures

    def __init__(
        self,
        theory: ExpertLike | None = None,
        *,
        recipe: Literal["auto", "network", "classic", "plain"] = "auto",
        daid: bool = False,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        hidden: int | None = None,
        batch: int | None = None,
        epochs: int | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.theory = theory
        self.recipe = recipe
        self.daid = daid
        self.class_weight = class_weight
        self.hidden = hidden
        self.batch = batch
        self.epochs = epochs
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A fitted classifier, from a model file. Its labels are the classes as the theory declares them."""
        return cls(path)._adopt_file(path)

    def fit(self, X: TableLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value of `groups`, such as one patient's, stay together in the recipe's own folds."""
        frame, labels = self._read(X, y)
        start = declare(frame, labels) if self.theory is None else as_expert(self.theory)
        inputs = frame.names if self.theory is None else start.inputs
        codes = _labels.encode(start._inner, labels)
        label_of_class = _labels.by_class(start._inner, labels, codes)
        examples = (frame.named(inputs), codes, _labels.group_keys(groups, frame.rows))
        options = self.get_params(deep=False) | {
            "class_weight": self._weights(label_of_class, start),
            "random_state": seed_of(self.random_state),
        }
        native, summary = _native.train(start._inner, examples, options, self.n_jobs)
        self.summary_ = Figures(*summary)
        return self._adopt(Model._of(native), label_of_class, frame, inputs)

    def _weights(self, label_of_class: NDArray[Any], expert: Expert) -> str | list[tuple[str, float]] | None:
        """Weights go by label, or else by the class's name."""
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        names = {label: own[0] for label, own in zip(label_of_class.tolist(), expert._inner.spellings, strict=True)}
        return [(names.get(label, str(label)), weight) for label, weight in self.class_weight.items()]


class RulesClassifier(ExpertClassifier):
    """A theory exactly as it is written: the baseline for anything trained. `fit` only notes the labels.

    Parameters
    ----------
    theory
        A `Theory`, or its path.
    fallback
        The label for a row on which the rules have no answer. Without one, such a row is an error.
    n_jobs
        How many threads to use.
    """

    model_: Theory

    def __init__(self, theory: Theory | PathLike, *, fallback: Any = None, n_jobs: int | None = None) -> None:
        self.theory = theory
        self.fallback = fallback
        self.n_jobs = n_jobs

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        frame, labels = self._read(X, y)
        theory = self.theory if isinstance(self.theory, Theory) else Theory.load(self.theory)
        label_of_class = _labels.by_class(theory._inner, labels, _labels.encode(theory._inner, labels))
        if self.fallback is not None and self.fallback not in label_of_class.tolist():
            raise KbannError(f"`fallback` must be one of {label_of_class.tolist()}, and it is {self.fallback!r}")
        frame.named(theory.inputs)
        return self._adopt(theory, label_of_class, frame, theory.inputs)

    def predict_proba(self, X: TableLike) -> NDArray[np.float64]:
        """Rules are certain: each row has a 1 for its class, in the order of `classes_`."""
        return np.asarray(np.equal.outer(self._answers(X), self._class_order), np.float64)

    def _answers(self, X: TableLike) -> NDArray[np.uint16]:
        codes = super()._answers(X)
        unanswered = np.flatnonzero(codes == MISSING)
        if self.fallback is not None:
            codes[unanswered] = self._label_of_class.tolist().index(self.fallback)
        elif len(unanswered):
            raise DataError(
                f"the rules have no answer for {len(unanswered)} of {len(codes)} rows, first for row {unanswered[0]}: "
                "a value is missing, or no rule applies\nhelp: give `fallback` the label for such rows"
            )
        return codes
