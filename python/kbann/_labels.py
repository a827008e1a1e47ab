"""Labels of any type to an expert's classes, and back."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._columns import is_from, numpy_column, objects
from ._frames import MISSING, Frame
from .errors import DataError, KbannWarning


@dataclass(frozen=True)
class Labelling:
    """How a classifier's labels stand for its expert's classes. A list has None for a class that has no label."""

    labels: list[Any]
    """For each class, the user's label."""
    answers: list[Any]
    """For each class, what `predict` gives: its label, or the number that an ensemble has given that."""
    listed: list[int]
    """The classes that `classes_` lists."""
    dtype: Any = None

    def array(self, values: list[Any]) -> NDArray[Any]:
        """Any label fills a place that has none, so that the array keeps its type."""
        filler = values[self.listed[0]]
        return np.array(
            [filler if value is None else value for value in values], self.dtype if isinstance(filler, str) else None
        )


def flat(values: Any, rows: int, name: str = "y") -> NDArray[Any]:
    """One value for each row, with None or NaN where it is missing."""
    array = np.asarray(values)
    if is_from("numpy.ma", values, "MaskedArray") and values.mask.any():
        array = np.where(values.mask, np.array(None), array)
    elif array.ndim == 1 and array.dtype.kind == "f" and not isinstance(values, np.ndarray) and np.isnan(array).any():
        # A gap has turned any whole numbers into floats, in which long ones run together.
        array = objects(values.to_pylist() if hasattr(values, "to_pylist") else list(values))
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
    """Each row's class, after a word on the rows that have none."""
    return counted(_read(expert, labels))


def _read(expert: _native.Expert, labels: NDArray[Any]) -> NDArray[np.uint16]:
    """Labels are read as the cells of a file are."""
    try:
        return expert.read_labels(Frame([expert.output], len(labels), lambda _: numpy_column(labels)))
    except DataError:
        if labels.dtype.kind not in "iu" or labels.min() != 0 or labels.max() >= len(expert.spellings):
            raise
        names = [spellings[0] for spellings in expert.spellings]
        raise DataError(
            f"the labels are numbers from 0, and it is not known which of the classes {names} each stands for\n"
            f"help: give the labels as they were before they were encoded, or declare each number as a spelling, "
            f"as in `{{{names[0]} or 0, ...}}`"
        ) from None


def counted(codes: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The same codes, after a word on the rows that have none."""
    unlabelled = np.count_nonzero(codes == MISSING)
    if unlabelled == len(codes):
        raise DataError("there are no rows with a label")
    if unlabelled:
        warnings.warn(f"left out {unlabelled} of {len(codes)} rows, which have no label", KbannWarning, stacklevel=5)
    return codes


def labelling(
    expert: _native.Expert, labels: NDArray[Any], codes: NDArray[np.uint16], numbered: NDArray[Any] | None
) -> Labelling:
    """`numbered` has the label for each number, if an ensemble has numbered them."""
    dtype = object if labels.dtype == object else None
    if numbered is None:
        of_class, listed = _by_class(expert, labels, codes)
        # One column would be of use to no scorer.
        spelt = [code for code, label in enumerate(of_class) if label is not None]
        return Labelling(of_class, of_class, listed if len(listed) > 1 else spelt, dtype)
    listed = _read(expert, numbered).tolist()
    if MISSING in listed:
        raise DataError(
            f"scikit-learn has made a class of the missing label {numbered.tolist()[listed.index(MISSING)]!r}\n"
            "help: leave out the rows that have no label"
        )
    of_class, _ = _by_class(expert, numbered, np.array(listed))
    numbers = {code: number for number, code in enumerate(listed)}
    return Labelling(of_class, [numbers.get(code) for code in range(len(of_class))], listed, dtype)


def _by_class(expert: _native.Expert, labels: NDArray[Any], codes: NDArray[np.uint16]) -> tuple[list[Any], list[int]]:
    """The label for each class, and the classes that some row has. Another gets a spelling of the labels' type."""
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
    return found, np.flatnonzero(some_row >= 0).tolist()


def _spelt_as(kind: type, expert: _native.Expert, code: int) -> Any:
    """None if no value of this type is read as the class."""
    for spelling in [code] if expert.is_bool and kind is not str else expert.spellings[code]:
        with suppress(TypeError, ValueError):
            if _read(expert, objects([kind(spelling)]))[0] == code:
                return kind(spelling)
    return None


def declared(expert: _native.Expert) -> list[Any]:
    """The classes as they are declared: bools, whole numbers if they all are, or else text."""
    names = [spellings[0] for spellings in expert.spellings]
    if expert.is_bool:
        return [False, True]
    if expert.has_numbers_for_classes and all(name.removeprefix("-").isdecimal() and len(name) < 19 for name in names):
        return [int(name) for name in names]
    return names


def group_names(table: Any, by: str | ArrayLike, rows: int) -> tuple[str, list[str]]:
    """A title, and the name of each row's group, which is empty for a row that has none."""
    try:
        values = flat(table[by] if isinstance(by, str) else by, rows, "`by`")
    except (LookupError, TypeError) as error:
        raise DataError(f"`by` must name a column of the table or hold each row's group, and it is {by!r}") from error
    names = {group: str(group).lower() if isinstance(group, bool) else str(group) for group in distinct(values)}
    return by if isinstance(by, str) else "group", [names.get(value, "") for value in values.tolist()]


def group_keys(groups: ArrayLike | None, rows: int) -> NDArray[np.uint64] | None:
    """A number from 1 for each group, and 0 for a row that has none."""
    if groups is None:
        return None
    values = flat(groups, rows, "groups")
    keys = {group: key for key, group in enumerate(distinct(values), 1)}
    return np.fromiter(map(keys.get, values.tolist(), [0] * rows), np.uint64, rows)
