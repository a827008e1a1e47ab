"""Theories and trained models as scikit-learn classifiers."""

import numbers
import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _contributions, _frames, _goals, _labels, _native
from ._contributions import Contributions
from ._ensembles import Membership, membership
from ._experts import Expert, ExpertLike, Figures, Model, PathLike, Theory, as_expert, load
from ._frames import MISSING, Frame, Names, TableLike
from ._goals import ClassWeight, Shares
from ._labels import Labelling
from .errors import DataError, KbannError, KbannWarning

RandomState = int | np.random.RandomState | np.random.Generator | None


class ExpertClassifier(ClassifierMixin, BaseEstimator):
    """What the classifiers share: one expert, and the caller's label for each of its classes."""

    model_: Expert
    classes_: NDArray[Any]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    columns: Names
    n_jobs: int | None
    _membership = Membership()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if (own := membership(self, self._membership)) is not twin._membership:
            twin._membership = own
        return twin

    def predict(self, X: TableLike, *, columns: Names = None) -> NDArray[Any]:
        """Each row's most probable class. The rules may make that one that no training row had."""
        codes = self._answers(X, columns)
        for code in self._classes_without_label:
            if len(rows := np.flatnonzero(codes == code)):
                raise DataError(
                    f"the answer for row {rows[0]} is `{self.model_.classes[code]}`, which none of the labels "
                    "given to `fit` stands for\nhelp: fit on some rows of that class, or ask `model_.predict`"
                )
        return self._label_of_class.take(codes)

    def predict_proba(self, X: TableLike, *, columns: Names = None) -> NDArray[np.float64]:
        """A row for each row, and a column for each of `classes_`. `model_.predict_proba` has every declared class."""
        chances = self._probabilities(X, columns)
        if len(self._class_order) < len(self._label_of_class) and len(rows := np.flatnonzero(np.isnan(chances[:, 0]))):
            warnings.warn(
                f"{len(rows)} of {len(chances)} rows, first row {rows[0]}, are certain to be of a class that no "
                "training row had, so `classes_` share them equally; `model_.predict_proba` has every class",
                KbannWarning,
                stacklevel=2,
            )
            chances[rows] = 1 / len(self._class_order)
        return chances

    def explain(self, X: TableLike, row: int = 0, *, columns: Names = None, detail: bool = False) -> Figures:
        """Why one row, counting from 0, gets its answer. With `detail` the text adds a model's members and units."""
        frame = self._frame(X, columns)
        return self.model_.explain(frame, row, detail=detail)

    def reasons(self, X: TableLike, *, columns: Names = None) -> NDArray[np.object_]:
        """A line for each row: the written rules that hold, and for a model the inputs that pushed most its way."""
        frame = self._frame(X, columns)
        return _contributions.reasons(self.model_._inner, frame, self.n_jobs)

    def contributions(self, X: TableLike, *, columns: Names = None) -> Contributions:
        """For each row, a base and each input's contribution. Their `classes` are named as in `model_.classes`."""
        frame = self._frame(X, columns)
        return _contributions.contributions(self.model_._inner, frame, self.n_jobs)

    def save(self, path: PathLike) -> None:
        """Writes the file that the command line and `kbann.load` read."""
        check_is_fitted(self)
        self.model_.save(path)

    def _answers(self, X: TableLike, columns: Names) -> NDArray[np.uint16]:
        if self._may_be_a_row(X, columns) and (code := self.model_._inner.answer_row(X)) is not None:
            return np.array([code], np.uint16)
        frame = self._frame(X, columns)
        return self.model_._inner.answers(frame, self.n_jobs)

    def _probabilities(self, X: TableLike, columns: Names) -> NDArray[np.float64]:
        """NaN in a row that has no chance of any of `classes_`."""
        if self._may_be_a_row(X, columns):
            chances = self.model_._inner.row_probabilities(X, self._class_order)
            if chances is not None:
                return chances
        frame = self._frame(X, columns)
        return self.model_._inner.probabilities(frame, self._class_order, self.n_jobs)

    def _may_be_a_row(self, X: TableLike, columns: Names) -> bool:
        return type(X) is dict and columns is None and self.__sklearn_is_fitted__()

    def _frame(self, X: TableLike, columns: Names) -> Frame:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        frame = _frames.read(X, self._inputs, columns)
        if self._positions is None:
            return frame.bound(self._inputs)
        return frame.called(self._positions, type(self).__name__)

    def _read(self, X: TableLike, y: ArrayLike | None, inputs: list[str]) -> tuple[Frame, NDArray[Any]]:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        frame = _frames.read(X, inputs, self._membership.columns if self.columns is None else self.columns)
        if not frame.rows or not frame.names:
            lacking = "feature" if frame.rows else "sample"
            raise DataError(
                f"X has 0 {lacking}(s) (shape={frame.rows, len(frame.names)}) while a minimum of 1 is required."
            )
        if np.asarray(y).ndim == 2:
            y = column_or_1d(np.asarray(y), warn=True)
        return frame, _labels.flat(y, frame.rows)

    def _key_to(self, labels: NDArray[Any]) -> NDArray[Any] | None:
        return self._membership.key_to(labels)

    def _encode(self, expert: Expert, labels: NDArray[Any]) -> tuple[NDArray[np.uint16], Labelling]:
        """Each row's class, with any numbers that an ensemble has put for the labels read as those labels."""
        numbered = self._key_to(labels)
        labels = labels if numbered is None else numbered[labels]
        codes = _labels.encode(expert._inner, labels)
        return codes, _labels.labelling(expert._inner, labels, codes, numbered)

    def _declare(self, frame: Frame, labels: NDArray[Any]) -> Theory:
        """A theory without rules, which declares the table as it is."""
        numbered = self._key_to(labels)
        classes = np.array(_labels.distinct(labels if numbered is None else numbered))
        check_classification_targets(classes)
        if len(classes) < 2:
            raise DataError("the labels have one class, or none, so there is nothing to decide")
        is_text = classes.dtype.kind not in "iuf"
        names = [(str(label if is_text else int(label)), is_text) for label in classes.tolist()]
        native, left_out = _native.declare(frame, None if classes.dtype == bool else names)
        for note in left_out:
            warnings.warn(note, KbannWarning, stacklevel=3)
        return Theory._of(native)

    def _adopt(self, model: Expert, labelling: Labelling, frame: Frame | None, inputs: list[str]) -> Self:
        """`frame` is the table that was fitted on, as it was given."""
        self._positions = frame.bound(inputs).names if frame else None
        self.model_, self._labelling, self._inputs = model, labelling, inputs
        self._label_of_class = labelling.array(labelling.answers)
        self._classes_without_label = [code for code, label in enumerate(labelling.answers) if label is None]
        self._class_order = [labelling.listed[place] for place in np.argsort(self._label_of_class[labelling.listed])]
        self.classes_ = self._label_of_class[self._class_order]
        self.n_features_in_ = len(self._positions or inputs)
        self.__dict__.pop("feature_names_in_", None)
        if not frame or frame.is_named:
            self.feature_names_in_ = np.array(self._positions or inputs, object)
        return self

    def _adopt_file(self, path: PathLike) -> Self:
        model = load(path)
        if isinstance(model, Theory):
            raise KbannError(f"{path} is a theory, and not a model\nhelp: pass it to the classifier, and call `fit`")
        labelling = Labelling(model.classes, model.classes, list(range(len(model.classes))))
        frame = None if self.columns is None else _frames.read(np.empty((0, len(self.columns))), [], self.columns)
        return self._adopt(model, labelling, frame, model.inputs)


def seed_of(random_state: RandomState) -> int | None:
    if random_state is None:
        return None
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(np.iinfo(np.int32).max))
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


class KbannClassifier(ExpertClassifier):
    """Trains a theory on labelled rows, as `kbann train` does.

    Parameters
    ----------
    theory
        A `Theory`, a `Model` to go on from, or the path of either. Without one, it learns from the data alone, which
        suits only the `"auto"` and `"plain"` recipes.
    columns
        The names of the columns, in order, for tables that have none.
    recipe
        `"auto"` is the most accurate. `"network"` is one network, `"classic"` is the paper's backpropagation, and
        `"plain"` ignores the rules.
    daid
        Whether DAID's weights are the starting point.
    class_weight
        What missing a row of each class costs: a dict from labels to weights, `"balanced"`, or `"equal"` for plain
        accuracy. With no goal here or in the theory, it catches as much of a rare class as the written rules do.
    min_recall, max_rate
        Dicts from labels to the least share of that class to catch, and to the greatest share of all rows to give it
        to. Goals move `predict` and never `predict_proba`.
    omega
        The first weight of each antecedent, above 0 and at most 100: 2 for `"network"`, and 4 for `"classic"`.
    rate
        The learning rate: 0.05 and at most 1 for `"network"` and `"plain"`; 0.5 and at most 10 for `"classic"`.
    penalty
        From 0 to 1e6. For `"network"` and `"plain"`, a factor on every L2 penalty, 1 unless given. For `"classic"`, the
        weight of an L2 penalty on leaving the first weights, 0 unless given.
    hidden, batch, epochs
        The units that come from no rule (16 for `"plain"`, and otherwise none), the rows for one step, and the passes
        over the rows. `"auto"` refuses these and the three above, and `"classic"` refuses `batch`.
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
        The labels that the rows had, sorted.
    """

    model_: Model
    summary_: Figures

    def __init__(
        self,
        theory: ExpertLike | None = None,
        *,
        columns: Names = None,
        recipe: Literal["auto", "network", "classic", "plain"] = "auto",
        daid: bool = False,
        class_weight: ClassWeight = None,
        min_recall: Shares = None,
        max_rate: Shares = None,
        omega: float | None = None,
        rate: float | None = None,
        penalty: float | None = None,
        hidden: int | None = None,
        batch: int | None = None,
        epochs: int | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.theory = theory
        self.columns = columns
        self.recipe = recipe
        self.daid = daid
        self.class_weight = class_weight
        self.min_recall = min_recall
        self.max_rate = max_rate
        self.omega = omega
        self.rate = rate
        self.penalty = penalty
        self.hidden = hidden
        self.batch = batch
        self.epochs = epochs
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: PathLike, *, columns: Names = None) -> Self:
        """A fitted classifier, from a model file. Its labels are the classes as the theory declares them."""
        return cls(path, columns=columns)._adopt_file(path)

    def fit(
        self, X: TableLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Rows that share a value of `groups`, such as one patient's, stay together in the recipe's own folds."""
        given = None if self.theory is None else as_expert(self.theory)
        frame, labels = self._read(X, y, given.inputs if given else [])
        start, inputs = (given, given.inputs) if given else (self._declare(frame, labels), frame.names)
        codes, labelling = self._encode(start, labels)
        weights = _goals.row_weights(sample_weight, frame.rows)
        examples = (frame.bound(inputs), codes, _labels.group_keys(groups, frame.rows), weights)
        goal = _goals.goal(start._inner, self.class_weight, self.min_recall, self.max_rate, labelling.labels)
        options = self.get_params(deep=False) | goal | {"random_state": seed_of(self.random_state)}
        native, summary = _native.train(start._inner, examples, options, self.n_jobs)
        self.summary_ = Figures(*summary)
        return self._adopt(Model._of(native), labelling, frame, inputs)

    def _key_to(self, labels: NDArray[Any]) -> NDArray[Any] | None:
        """Without rules, a label means only what the rows show, so any ensemble will do."""
        return None if self.theory is None else super()._key_to(labels)


class RulesClassifier(ExpertClassifier):
    """A theory exactly as it is written: the baseline for anything trained. `fit` only notes the labels.

    Parameters
    ----------
    theory
        A `Theory`, or its path.
    columns
        The names of the columns, in order, for tables that have none.
    fallback
        The label for a row on which the rules have no answer. Without one, such a row is an error.
    n_jobs
        How many threads to use.
    """

    model_: Theory

    def __init__(
        self, theory: Theory | PathLike, *, columns: Names = None, fallback: Any = None, n_jobs: int | None = None
    ) -> None:
        self.theory = theory
        self.columns = columns
        self.fallback = fallback
        self.n_jobs = n_jobs

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        theory = self.theory if isinstance(self.theory, Theory) else Theory.load(self.theory)
        frame, labels = self._read(X, y, theory.inputs)
        _, labelling = self._encode(theory, labels)
        if self.fallback is not None and self.fallback not in labelling.labels:
            raise KbannError(f"`fallback` must be one of {labelling.labels}, and it is {self.fallback!r}")
        return self._adopt(theory, labelling, frame, theory.inputs)

    def _probabilities(self, X: TableLike, columns: Names) -> NDArray[np.float64]:
        """Rules are certain: each row has a 1 for its class."""
        chosen = np.equal.outer(self._answers(X, columns), self._class_order)
        return np.where(chosen.any(axis=1, keepdims=True), chosen, np.nan)

    def _answers(self, X: TableLike, columns: Names) -> NDArray[np.uint16]:
        codes = super()._answers(X, columns)
        unanswered = np.flatnonzero(codes == MISSING)
        if self.fallback is not None:
            codes[unanswered] = self._labelling.labels.index(self.fallback)
        elif len(unanswered):
            raise DataError(
                f"the rules have no answer for {len(unanswered)} of {len(codes)} rows, first for row {unanswered[0]}: "
                "a value is missing, or no rule applies\nhelp: give `fallback` the label for such rows"
            )
        return codes
