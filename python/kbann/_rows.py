"""Rows that carry their own names, and lists of rows as columns."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._columns import is_from
from .errors import DataError


def fields(row: Any) -> Mapping[Any, Any] | None:
    """A row's values by name, or None if it has no names."""
    if isinstance(row, Mapping) and not hasattr(row, "as_py"):
        return row
    if is_from("pyarrow", row, "StructScalar"):
        return dict(row.as_py() or {})
    if is_from("pandas", row, "Series"):
        names = row.index.tolist()
        return _paired(names, row.array) if any(isinstance(name, str) for name in names) else None
    if (isinstance(row, np.void) or is_from("numpy.ma", row, "mvoid")) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    if isinstance(row, Sequence):
        # Spark's rows; named tuples and SQLAlchemy's rows; and sqlite3's.
        names = getattr(row, "__fields__", None) or getattr(row, "_fields", None) or getattr(row, "keys", list)()
        return _paired(names, row) if names else None
    if dataclasses.is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    if isinstance(row, SimpleNamespace):
        return vars(row)
    # The classes of attrs and of pydantic.
    names = [own.name for own in getattr(row, "__attrs_attrs__", [])] or getattr(type(row), "model_fields", None)
    return {name: getattr(row, name) for name in names} if names else None


def _paired(names: Sequence[Any], values: Iterable[Any]) -> dict[Any, Any]:
    row = dict(zip(names, values, strict=True))
    if len(row) < len(names):
        twice = next(name for name in row if list(names).count(name) > 1)
        raise DataError(f"a row has two values that are both named `{twice}`\nhelp: rename one")
    return row


def named_columns(rows: Sequence[Any]) -> dict[Any, list[Any]] | None:
    """None if the rows have no names. A name that a row lacks is a missing value."""
    if set(map(type, rows)) <= {list, tuple, np.ndarray, str}:
        return None
    named = [own for row in rows if (own := fields(row)) is not None]
    if not named:
        return None
    if len(named) < len(rows):
        place = next(place for place, row in enumerate(rows) if fields(row) is None)
        raise DataError(f"row {place} has no names, and other rows have\nhelp: give every row in the same form")
    return {name: [row.get(name) for row in named] for name in dict.fromkeys(chain.from_iterable(named))}


def unnamed_columns(rows: Sequence[Any]) -> list[Sequence[Any]]:
    for place, row in enumerate(rows):
        if not is_sequence(row) or len(row) != len(rows[0]):
            raise DataError(f"row {place} does not have {len(rows[0])} values, as row 0 does")
    return list(zip(*rows, strict=True))


def is_sequence(value: Any) -> bool:
    """Whether it holds several values in order."""
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return hasattr(value, "__array__") and getattr(value, "ndim", 1) > 0
