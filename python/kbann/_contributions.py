"""Each input's contribution to each row's log-odds, in the shape that `shap` takes."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _labels, _native
from ._frames import MISSING, Frame


@dataclass(frozen=True, eq=False)
class Contributions:
    """`base_values + values.sum(axis=1)` are the model's log-odds of each row's class in `classes`.

    The fields have the names and the shapes of those of a `shap.Explanation`.
    """

    values: NDArray[np.float64]
    """A row for each row, and a column for each of `feature_names`."""
    base_values: NDArray[np.float64]
    data: NDArray[np.float64]
    """The inputs, in the same shape: numbers as they are, other values by their declared place, and else NaN."""
    display_data: NDArray[np.object_]
    """The same, with the names of the values in place of their places."""
    feature_names: list[str]
    classes: NDArray[np.object_]
    """True, the one of two classes that is not the default or else the second, and among more classes the answer."""

    def to_shap(self) -> Any:
        """A `shap.Explanation`, for `shap.plots`. It needs the `shap` package."""
        fields = {name: value for name, value in vars(self).items() if name != "classes"}
        return import_module("shap").Explanation(**fields)


def contributions(expert: _native.Expert, frame: Frame, jobs: int | None) -> Contributions:
    codes, base, values, data, value_names = _native.contributions(expert, frame, jobs)
    display = data.astype(object)
    for place, names in enumerate(value_names):
        if names:
            known = np.nan_to_num(data[:, place], nan=-1).astype(np.intp)
            display[:, place] = np.array([*names, "other", "missing"], object)[known]
    classes = np.array([*_labels.declared(expert), None], object)[np.where(codes == MISSING, -1, codes.astype(np.intp))]
    return Contributions(values, base, data, display, expert.inputs, classes)


def reasons(expert: _native.Expert, frame: Frame, jobs: int | None) -> NDArray[np.object_]:
    texts, of_rows = _native.reasons(expert, frame, jobs)
    return np.array(texts, object)[of_rows]
