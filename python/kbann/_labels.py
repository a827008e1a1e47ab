"""Labels of any type to an expert's classes, and back."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._frames import MISSING, Frame, numpy_column
from .errors import DataError, KbannWarning


def flat(values: ArrayLike, rows: int, name: str = "y") -> NDArray[Any]:
    """One value for each row, with None or NaN where it is missing."""
    array = np.asarray(values)
    if array.dtype == object and hasattr(values, "isna"):
        array = np.where(values.isna(), np.array(None), array)
    if array.shape not in [(rows,), (rows, 1)]:
        raise DataError(f"{name} must have one value for each of the {rows} rows, and its shape is {array.shape}")
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported")
    return array.reshape(rows)


def distinct(labels: NDArray[Any]) -> list[Any]:
    """The labels that are not missing, sorted."""
    present = [label for label in set(labels.tolist()) if label is not None and label == label]
    try:
        return sorted(present)
    except TypeError:
        types = sorted({type(label).__name__ for label in present})
        raise DataError(f"the labels must be of one type, and they are of {' and '.join(types)}") from None


def encode(expert: _native.Expert, labels: NDArray[Any]) -> NDArray[np.uint16]:
    """Each row's class. Labels are read as the cells of a file are."""
    try:
        codes = expert.read_labels(Frame([expert.output], len(labels), lambda _: numpy_column(labels)))
    except DataError:
        if labels.dtype.kind not in "iu" or distinct(labels) != list(range(len(expert.spellings))):
            raise
        codes = _undo_label_encoder(expert, labels)
    return counted(codes)


def counted(codes: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The same codes, after a word on the rows that have none."""
    unlabelled = np.count_nonzero(codes == MISSING)
    if unlabelled == len(codes):
        raise DataError("there are no rows with a label")
    if unlabelled:
        warnings.warn(f"left out {unlabelled} of {len(codes)} rows, which have no label", KbannWarning, stacklevel=5)
    return codes


def _undo_label_encoder(expert: _native.Expert, labels: NDArray[Any]) -> NDArray[np.uint16]:
    """`cross_val_predict` and scikit-learn's ensembles pass on each label's place among the sorted labels."""
    names = [spellings[0] for spellings in expert.spellings]
    try:
        order = np.argsort([float(name) for name in names])
    except ValueError:
        order = np.argsort(names)
    meanings = ", ".join(f"{place} is `{names[code]}`" for place, code in enumerate(order))
    warnings.warn(
        f"the labels are not the theory's classes, and are read as `LabelEncoder` would have numbered them: {meanings}."
        f" To say what they mean, declare them as spellings: `{{{names[order[0]]} or 0, ...}}`",
        KbannWarning,
        stacklevel=5,
    )
    return np.take(order.astype(np.uint16), labels)


def by_class(expert: _native.Expert, labels: NDArray[Any], codes: NDArray[np.uint16]) -> NDArray[Any]:
    """For each of the expert's classes, the label that stands for it, even if no row has it."""
    labelled = codes != MISSING
    labels, codes = labels[labelled], codes[labelled]
    some_row = np.full(len(expert.spellings), -1)
    some_row[codes] = np.arange(len(codes))
    if len(others := np.flatnonzero(labels != labels[some_row[codes]])):
        one, other = labels[[others[0], some_row[codes[others[0]]]]].tolist()
        raise DataError(f"the labels {one!r} and {other!r} are one class\nhelp: write each class in one way")
    found = labels[some_row].tolist()
    kind = type(found[codes[0]])
    found = [found[code] if row >= 0 else _spelt_as(kind, expert, code) for code, row in enumerate(some_row)]
    return np.array(found, object if kind is str and labels.dtype == object else None)


def _spelt_as(kind: type, expert: _native.Expert, code: int) -> Any:
    if expert.is_bool and kind is not str:
        return kind(code)
    for spelling in expert.spellings[code]:
        try:
            return kind(spelling)
        except ValueError:
            continue
    raise DataError(f"no row has the class `{expert.spellings[code][0]}`, and no {kind.__name__} spells it")


def declared(expert: _native.Expert) -> list[Any]:
    """The classes as they are declared: bools, whole numbers if they all are, or else text."""
    names = [spellings[0] for spellings in expert.spellings]
    if expert.is_bool:
        return [False, True]
    if all(name.removeprefix("-").isdecimal() and name == str(int(name)) and len(name) < 19 for name in names):
        return [int(name) for name in names]
    return names


def group_keys(groups: ArrayLike | None, rows: int) -> NDArray[np.uint64] | None:
    """A number from 1 for each group, and 0 for a row that has none."""
    if groups is None:
        return None
    values = flat(groups, rows, "groups")
    keys = {group: key for key, group in enumerate(distinct(values), 1)}
    return np.fromiter(map(keys.get, values.tolist(), [0] * rows), np.uint64, rows)
