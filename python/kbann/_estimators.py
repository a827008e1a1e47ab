"""scikit-learn's models as experts: the tables that they read, and their out-of-fold probabilities."""

import warnings
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ._columns import is_from
from ._frames import MISSING, TableLike
from ._labels import Labelling
from ._rows import is_sequence
from .errors import DataError, KbannError, KbannWarning

# On so many rows, a model that makes no mistake has more likely seen them than not.
SUSPICIOUSLY_MANY_ROWS = 100


def table_for(estimator: Any, X: TableLike, names: list[str], fitted: list[str]) -> TableLike:
    """`X`, whose columns have these `names`, with those that were `fitted` on, in that order.

    An estimator takes columns by their places, and knows names only in a data frame.
    """
    wanted = list(getattr(estimator, "feature_names_in_", fitted))
    if isinstance(X, Mapping):
        X = import_module("pandas").DataFrame(
            {str(name): own if is_sequence(own) else [own] for name, own in X.items()}
        )
    elif is_from("polars", X, "LazyFrame"):
        X = X.collect()
    elif getattr(getattr(X, "dtype", None), "names", None):
        X = import_module("pandas").DataFrame(X)
    if wanted == names:
        return X
    if lacking := [name for name in wanted if name not in names]:
        raise DataError(f"there is no column `{lacking[0]}`, which {type(estimator).__name__} was fitted on")
    table = X if hasattr(X, "shape") else np.asarray(X, object)
    return _safe_indexing(table, [names.index(name) for name in wanted], axis=1)


def probabilities(name: str, estimator: Any, X: TableLike, labelling: Labelling) -> NDArray[np.float64]:
    """A column for each class, in the library's order. An estimator that gives only answers is taken as certain."""
    if hasattr(estimator, "predict_proba"):
        labels, chances = estimator.classes_, estimator.predict_proba(X)
    else:
        labels, places = np.unique(estimator.predict(X), return_inverse=True)
        chances = np.eye(len(labels))[places]
    classes = labelling.labels
    if strange := [label for label in np.asarray(labels).tolist() if label not in classes]:
        raise KbannError(f"the expert `{name}` has the class {strange[0]!r}, and the labels are {classes}")
    placed = np.zeros((len(chances), len(classes)))
    placed[:, [classes.index(label) for label in np.asarray(labels).tolist()]] = np.clip(chances, 0, 1)
    return placed


def out_of_fold(
    name: str,
    estimator: Any,
    X: TableLike,
    labelling: Labelling,
    codes: NDArray[np.uint16],
    folds: NDArray[np.uint8],
    weights: NDArray[np.float64] | None,
) -> tuple[Any, NDArray[np.float64]]:
    """The fitted estimator, and the probabilities from which the combiner learns how far to trust it.

    `folds` has one for each row that has a label.
    """
    labelled, labels = np.flatnonzero(codes != MISSING), labelling.array(labelling.labels)

    def fitted_on(rows: NDArray[np.intp]) -> Any:
        takes_weights = has_fit_parameter(estimator, "sample_weight")
        extra = {"sample_weight": weights[rows]} if weights is not None and takes_weights else {}
        return clone(estimator).fit(_rows(X, rows), labels[codes[rows]], **extra)

    def refitted() -> tuple[Any, NDArray[np.float64]]:
        chances = np.zeros((len(codes), len(labels)))
        for fold in np.unique(folds):
            seen, unseen = labelled[folds != fold], labelled[folds == fold]
            if len(seen):
                chances[unseen] = probabilities(name, fitted_on(seen), _rows(X, unseen), labelling)
        return fitted_on(labelled), chances

    if not _is_fitted(estimator):
        return refitted()
    own = probabilities(name, estimator, X, labelling)
    if isinstance(estimator, FrozenEstimator) or not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        if len(labelled) >= SUSPICIOUSLY_MANY_ROWS and np.array_equal(own.argmax(1)[labelled], codes[labelled]):
            _warn(f"the expert `{name}` is right on every row; if it was fitted on them, it will be trusted too much")
        return estimator, own
    try:
        copy, unseen = refitted()
    except ValueError:
        # What cannot be fitted on these rows was not.
        return estimator, own
    # A model that has seen the rows answers them much more like a copy that has than like copies that have not.
    to_seen, to_unseen = (np.sum((own - it)[labelled] ** 2) for it in [probabilities(name, copy, X, labelling), unseen])
    if 2 * to_seen >= to_unseen:
        return estimator, own
    _warn(f"the expert `{name}` answers as if it had been fitted on these rows, so it is judged by out-of-fold copies")
    return estimator, unseen


def _warn(message: str) -> None:
    warnings.warn(message, KbannWarning, stacklevel=4)


def _is_fitted(estimator: Any) -> bool:
    """What has no `fit` can only be taken as it is."""
    try:
        if hasattr(estimator, "fit"):
            check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _rows(X: TableLike, rows: NDArray[np.intp]) -> TableLike:
    return _safe_indexing(X if hasattr(X, "__getitem__") else np.asarray(X), rows)
