"""Tables from pandas, Polars, Arrow and NumPy, in the one form that the library reads, and answers in their own forms.

None of those libraries is imported here: one that the caller has not imported cannot have made the table.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import DataError

TableLike: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table or stream, a dict of columns, a list of rows, or a NumPy array."""

MISSING = np.iinfo(np.uint16).max
"""The code of no class."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A column is converted only when it is asked for, so those that no input reads may hold anything."""

    names: list[str]
    rows: int
    column: Callable[[int], object]
    is_named: bool = True

    def named(self, inputs: Sequence[str], reader: str = "kbann") -> "Frame":
        """Columns that have no names of their own take these, in order."""
        if self.is_named:
            return self
        if len(inputs) != len(self.names):
            raise DataError(
                f"X has {len(self.names)} features, but {reader} is expecting {len(inputs)} features as input\n"
                f"help: columns without names are taken in this order: {', '.join(inputs)}"
            )
        return Frame(list(inputs), self.rows, self.column)

    def extended(self, columns: Mapping[str, NDArray[Any]]) -> "Frame":
        width, added = len(self.names), [numpy_column(column) for column in columns.values()]
        return replace(
            self,
            names=[*self.names, *columns],
            column=lambda place: self.column(place) if place < width else added[place - width],
        )


@cache
def _classes(module: ModuleType, names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(module, name) for name in names)


def _is(value: object, library: str, *types: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, _classes(module, types))


def read_for(inputs: Sequence[str], X: TableLike, reader: str = "kbann") -> Frame:
    """A frame with names. A pandas Series cannot be the one column of several inputs, so it is a row of them."""
    is_row = len(inputs) > 1 and _is(X, "pandas", "Series")
    return read(X.to_frame().T if is_row else X).named(inputs, reader)


def read(X: TableLike) -> Frame:
    if isinstance(X, Frame):
        return X
    if _is(X, "polars", "DataFrame"):
        return Frame(X.columns, X.height, lambda place: _polars_column(X.to_series(place)))
    if _is(X, "pandas", "DataFrame"):
        return _pandas_frame(X)
    if _is(X, "pyarrow", "Table", "RecordBatch"):
        return Frame(X.schema.names, X.num_rows, X.column)
    if _is(X, "polars", "LazyFrame"):
        return read(X.collect())
    if _is(X, "scipy.sparse", "spmatrix", "sparray"):
        raise TypeError("kbann does not take sparse matrices: convert this one with `.toarray()`")
    if isinstance(X, Mapping):
        return _mapping_frame(X)
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        return _mapping_frame({name: [row.get(name) for row in X] for name in dict.fromkeys(chain(*X))})
    if hasattr(X, "__arrow_c_stream__") and not hasattr(X, "dtype") and not hasattr(X, "type"):
        names, rows, columns = _native.split_stream(X)
        return Frame(names, rows, columns.__getitem__)
    return _array_frame(_array(X))


def _array(values: Any) -> NDArray[Any]:
    if _is(values, "numpy.ma", "MaskedArray"):
        return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    return np.asarray(values)


def _array_frame(array: NDArray[Any]) -> Frame:
    if array.ndim == 1 and (fields := array.dtype.names):
        return Frame(list(fields), len(array), lambda place: numpy_column(array[fields[place]]))
    if array.ndim == 1 and array.dtype.kind in "OSTU":
        array = array[:, None]
    if array.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, and its shape is {array.shape}\n"
            "help: Reshape your data with `X.reshape(1, -1)` if it is one row, or `X.reshape(-1, 1)` if one column"
        )
    return _unnamed(array.shape[1], len(array), lambda place: numpy_column(array[:, place]))


def _unnamed(width: int, rows: int, column: Callable[[int], object]) -> Frame:
    return Frame([f"x{place}" for place in range(width)], rows, column, is_named=False)


def _mapping_frame(columns: Mapping[Any, Any]) -> Frame:
    """Values that are not sequences make one row."""
    arrays = [np.atleast_1d(_array(values)) for values in columns.values()]
    shapes = {array.shape for array in arrays}
    if len(shapes) != 1 or arrays[0].ndim != 1:
        raise DataError(f"the columns must be flat and of one length, and their shapes are {sorted(shapes)}")
    return Frame([str(name) for name in columns], len(arrays[0]), lambda place: numpy_column(arrays[place]))


def numpy_column(values: NDArray[Any]) -> NDArray[Any]:
    match values.dtype.kind:
        case "f" if values.dtype.itemsize not in (4, 8):
            return values.astype(np.float64)
        case "b" | "i" | "u" | "f" | "O":
            is_usual = values.dtype.isnative and values.flags.aligned
            return values if is_usual else values.astype(values.dtype.newbyteorder("="))
        case "c":
            raise DataError("Complex data not supported")
        case "T" | "U":
            return values.astype(object)
    return values.astype(str).astype(object)


def _polars_column(series: Any) -> object:
    # Arrow has no such types, or Polars lays them out in its own way.
    match type(series.dtype).__name__:
        case "Null" | "Int128" | "UInt128":
            return series.cast(str)
        case "Object":
            return series.to_numpy()
    return series


def _pandas_frame(X: Any) -> Frame:
    names = X.columns.tolist()
    # The public way makes a Series, which takes a hundred times as long as answering one row.
    values = getattr(X, "_get_column_array", lambda place: X.iloc[:, place].array)

    def column(place: int) -> object:
        return _pandas_column(values(place))

    if any(isinstance(name, str) for name in names):
        return Frame([str(name) for name in names], len(X), column)
    return _unnamed(len(names), len(X), column)


def _pandas_column(values: Any) -> object:
    """It needs pyarrow only for a column that pandas already keeps there."""
    if isinstance(values, np.ndarray):
        return numpy_column(values)
    if _is(values, "pandas", "Categorical"):
        return values.codes, numpy_column(values.categories.to_numpy())
    if _is(values, "pandas.arrays", "ArrowExtensionArray"):
        return values.__arrow_array__()
    if values.dtype.kind in "iuf":
        return numpy_column(values.to_numpy(np.float32 if values.dtype == "Float32" else np.float64, na_value=np.nan))
    return values.to_numpy(object, na_value=None)


def answers_like(X: TableLike, codes: NDArray[np.uint16], name: str, classes: Sequence[Any]) -> Any:
    """A column from the library that `X` is from, with that library's mark where there is no answer."""
    is_bool = isinstance(classes[0], bool)
    if _is(X, "polars", "DataFrame", "LazyFrame", "Series"):
        polars = sys.modules["polars"]
        can_share = not is_bool and codes.max(initial=0) != MISSING
        series = polars.Series(name, codes if can_share else _native.arrow_answers(codes, is_bool))
        kind = polars.Enum(classes) if isinstance(classes[0], str) else None
        return series if is_bool else polars.Series(name, classes, kind).gather(series)
    if _is(X, "pandas", "DataFrame", "Series"):
        pandas = sys.modules["pandas"]
        if is_bool:
            values = pandas.arrays.BooleanArray(codes == 1, codes == MISSING)
        else:
            # pandas marks a gap with -1, which is what the code of no class reads as with a sign.
            signed = codes.view(np.int16) if len(classes) < 1 << 15 else np.where(codes == MISSING, np.int32(-1), codes)
            values = pandas.Categorical.from_codes(signed, classes)
        index = X.index if len(X) == len(codes) else [X.name]
        return pandas.Series(values, index, name=name, copy=False)
    if _is(X, "pyarrow", "Table", "RecordBatch", "RecordBatchReader", "Array", "ChunkedArray"):
        pyarrow = sys.modules["pyarrow"]
        array = pyarrow.array(_native.arrow_answers(codes, is_bool))
        return array if is_bool else pyarrow.array(classes).take(array)
    return np.ma.MaskedArray(codes == 1 if is_bool else np.take(classes, codes, mode="clip"), codes == MISSING)
