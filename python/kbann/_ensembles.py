"""What a scikit-learn ensemble has done to the labels and the columns before its member sees them.

Ensembles replace each label by its place among the sorted labels. That is harmless to a learner that takes labels as
mere tokens, but rules name their classes, and 0 may stand for "Yes". Nothing in the numbers tells, and scikit-learn
passes on no key. Its one call to a member while it holds the key is `clone`, so the key is read from that caller.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import LabelEncoder

from ._columns import is_from
from .errors import KbannError


@dataclass(frozen=True)
class Membership:
    """What the ensembles around a classifier have done. The default is nothing."""

    numbered: NDArray[Any] | None = None
    """The user's label for each number."""
    columns: list[str] | None = None
    """The names that have been taken off the table."""
    refusal: str | None = None
    """Why no theory can be used there."""

    def key_to(self, labels: NDArray[Any]) -> NDArray[Any] | None:
        """`numbered`, if these are its numbers."""
        if self.refusal:
            raise KbannError(self.refusal)
        if self.numbered is None or labels.dtype.kind not in "iu":
            return None
        return self.numbered if labels.min() >= 0 and labels.max() < len(self.numbered) else None

    def _renumbered(self, labels: Any) -> "Membership":
        if self.refusal or not isinstance(labels, np.ndarray):
            return self
        key = self.key_to(labels)
        return replace(self, numbered=labels if key is None else key[labels])


def membership(original: object, inherited: Membership) -> Membership:
    """That of the clone that is being made of `original`."""
    frames = (own for own in _callers(sys._getframe(1)) if not _is_cloning(own))
    caller = next(frames, None)
    if caller is None:
        return inherited
    module = caller.f_globals.get("__name__", "")
    if module.startswith("kbann."):
        return Membership()
    if not module.startswith("sklearn."):
        return inherited
    if module == "sklearn.multiclass":
        return _in_binary_problems(caller, inherited)
    variables = _outside_generator(caller).f_locals
    ensemble = variables.get("self")
    if caller.f_code.co_qualname.startswith("cross_val_predict."):
        encoder = next((own for own in variables.values() if isinstance(own, LabelEncoder)), None)
        return inherited._renumbered(getattr(encoder, "classes_", None))
    if is_from("sklearn.ensemble", ensemble, "BaggingClassifier"):
        return _in_bagging(ensemble, original, inherited)
    if is_from("sklearn.ensemble", ensemble, "VotingClassifier", "StackingClassifier"):
        return inherited._renumbered(getattr(ensemble, "classes_", None))
    # Calibration numbers only labels that are text, and only for some methods.
    labels = getattr(ensemble, "classes_", None) if module == "sklearn.calibration" else None
    return inherited._renumbered(labels) if labels is not None and isinstance(labels[0], str) else inherited


def _in_bagging(ensemble: Any, original: object, inherited: Membership) -> Membership:
    share = ensemble.max_features
    if ensemble.bootstrap_features or share != (1.0 if isinstance(share, float) else ensemble.n_features_in_):
        return Membership(
            refusal="this ensemble gives each member columns drawn at random, and rules need their own\n"
            "help: leave out `max_features` and `bootstrap_features`"
        )
    names = getattr(ensemble, "feature_names_in_", None) if ensemble.estimator is original else None
    return replace(inherited._renumbered(ensemble.classes_), columns=None if names is None else names.tolist())


def _in_binary_problems(caller: FrameType, inherited: Membership) -> Membership:
    ensembles = (own.f_locals.get("self") for own in _callers(caller))
    kinds = "OneVsRestClassifier", "OneVsOneClassifier", "OutputCodeClassifier"
    ensemble = next((own for own in ensembles if is_from("sklearn.multiclass", own, *kinds)), None)
    labels = getattr(ensemble, "classes_", [])
    is_multilabel = getattr(ensemble, "multilabel_", False)
    if len(labels) == 2 and not is_multilabel and not hasattr(ensemble, "code_book_"):
        return inherited._renumbered(labels)
    return Membership(
        refusal="this ensemble makes problems of two classes of its own, and rules speak of the declared classes\n"
        "help: use the classifier by itself, since it takes any number of classes"
    )


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_cloning(frame: FrameType) -> bool:
    return frame.f_code.co_name == "__sklearn_clone__" or frame.f_globals.get("__name__") == "sklearn.base"


def _outside_generator(frame: FrameType) -> FrameType:
    """The call that made this generator of jobs. joblib may draw on it from another thread while that call waits."""
    if frame.f_code.co_name != "<genexpr>":
        return frame
    shared = {name: frame.f_locals[name] for name in frame.f_code.co_freevars}
    for top in [frame, *sys._current_frames().values()]:
        for own in _callers(top):
            is_maker = any(constant is frame.f_code for constant in own.f_code.co_consts)
            if is_maker and all(own.f_locals.get(name) is value for name, value in shared.items()):
                return own
    return frame
