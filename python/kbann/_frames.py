"""Tables from pandas, Polars, Arrow, NumPy and Python in the one form that the library reads, and answers in theirs."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native, _rows
from ._columns import column, is_from, numpy_column, objects, pandas_column, polars_column
from .errors import DataError

TableLike: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table or stream, a dict of columns, a list of rows, a row, or a NumPy array."""

Names: TypeAlias = Collection[str] | None
"""What the columns of a table without names are called, in order."""

MISSING = np.iinfo(np.uint16).max
"""The code of no class."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A column is converted only when it is asked for, so those that no input reads may hold anything."""

    names: list[str]
    rows: int
    column: Callable[[int], object]
    is_named: bool = True

    def called(self, names: list[str], reader: str = "kbann") -> "Frame":
        """Columns that have no names of their own take these, in order."""
        if self.is_named:
            return self
        if len(names) != len(self.names):
            raise DataError(
                f"X has {len(self.names)} features, but {reader} is expecting {len(names)} features as input\n"
                f"help: columns without names are taken in this order: {', '.join(names)}"
            )
        return Frame(names, self.rows, self.column)

    def bound(self, inputs: list[str]) -> "Frame":
        """With names, if the inputs can be found in only one way."""
        if self.is_named or self.names == inputs or len(self.names) == len(inputs) == 1:
            return self.called(inputs)
        raise DataError(
            "the columns of X have no names, so it is not known which input each is\n"
            f"help: name them in their order, as in `columns={inputs[:8]}`; "
            'in a pipeline, `set_output(transform="pandas")` keeps the names'
        )

    def extended(self, columns: Mapping[str, NDArray[Any]]) -> "Frame":
        width, added = len(self.names), [numpy_column(values) for values in columns.values()]
        return replace(
            self,
            names=[*self.names, *columns],
            column=lambda place: self.column(place) if place < width else added[place - width],
        )


def read(X: TableLike, inputs: list[str], columns: Names = None) -> Frame:
    """`inputs` only tell a row from a column, and names from numbers."""
    frame = _read(plain(X, inputs), inputs)
    if columns is None:
        return frame
    is_ordered = _rows.is_sequence(columns) or isinstance(columns, type({}.keys()))
    if not is_ordered or not all(isinstance(name, str) for name in columns):
        raise DataError(f"`columns` must be a list of names, and it is {columns!r}")
    names = [str(name) for name in columns]
    if frame.is_named and frame.names != names:
        raise DataError("X has names of its own, and `columns` gives others\nhelp: leave out `columns`, or rename X's")
    return frame.called(names, "`columns`")


def is_one_row(X: TableLike, inputs: list[str]) -> bool:
    """A pandas Series is a column only if it can be that of the one input."""
    if not is_from("pandas", X, "Series") or (X.dtype == object and len(X) and _rows.fields(X.iloc[0]) is not None):
        return False
    if len(inputs) != 1:
        return len(inputs) > 1
    is_input = isinstance(X.name, str) and _native.find_columns([X.name], inputs)
    return not is_input and X.index.dtype.kind == "O" and bool(_native.find_columns(list(map(str, X.index)), inputs))


def plain(X: TableLike, inputs: list[str]) -> TableLike:
    """Rows that have names as a dict of columns, an iterator as a list, and any other table as it is."""
    if isinstance(X, Frame | Mapping) or (type(X) is np.ndarray and X.ndim == 2) or hasattr(type(X), "columns"):
        return X
    if is_from("polars", X, "Series") and type(X.dtype).__name__ == "Struct":
        return X.struct.unnest()
    if is_from("pyarrow", X, "Array", "ChunkedArray") and sys.modules["pyarrow"].types.is_struct(X.type):
        return sys.modules["pyarrow"].Table.from_struct_array(X)
    if is_one_row(X, inputs) or (not is_from("pandas", X, "Series") and _rows.fields(X) is not None):
        X = [X]
    if isinstance(X, Iterator | type({}.values())) and not hasattr(X, "__arrow_c_stream__"):
        X = list(X)
    may_hold_rows = isinstance(X, Sequence) or (getattr(X, "ndim", 0) == 1 and X.dtype == np.dtype(object))
    return (_rows.named_columns(X) or X) if may_hold_rows else X


def _read(X: TableLike, inputs: list[str]) -> Frame:
    if isinstance(X, Frame):
        return X
    if is_from("polars", X, "DataFrame"):
        return Frame(X.columns, X.height, lambda place: polars_column(X.to_series(place)))
    if is_from("pandas", X, "DataFrame"):
        return _pandas_frame(X, inputs)
    if is_from("pyarrow", X, "Table", "RecordBatch"):
        return Frame(X.schema.names, X.num_rows, X.column)
    if is_from("polars", X, "LazyFrame"):
        return _read(X.collect(), inputs)
    if is_from("scipy.sparse", X, "spmatrix", "sparray"):
        raise TypeError("kbann does not take sparse matrices: convert this one with `.toarray()`")
    if isinstance(X, Mapping):
        return _mapping_frame(X)
    if (is_from("pandas", X, "Series") or is_from("polars", X, "Series")) and isinstance(X.name, str) and X.name:
        return _mapping_frame({X.name: X})
    is_table = hasattr(type(X), "columns") or not (hasattr(X, "dtype") or hasattr(X, "type"))
    if is_table and hasattr(X, "__arrow_c_stream__"):
        names, rows, columns = _native.split_stream(X)
        return Frame(names, rows, columns.__getitem__)
    if isinstance(X, Sequence) and X and _rows.is_sequence(X[0]):
        values = _rows.unnamed_columns(X)
        return _unnamed(len(values), len(X), lambda place: objects(values[place]))
    return _array_frame(X if is_from("numpy.ma", X, "MaskedArray") else np.asarray(X))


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
    if any(isinstance(values, Mapping) for values in columns.values()):
        raise DataError("a dict of dicts may hold rows or columns\nhelp: give a list of dicts, or a dict of lists")
    held: list[Any] = [values if _rows.is_sequence(values) else [values] for values in columns.values()]
    shapes = {getattr(values, "shape", (len(values),)) for values in held}
    if len(shapes) != 1 or len(min(shapes)) != 1:
        raise DataError(f"the columns must be flat and of one length, and their shapes are {sorted(shapes)}")
    first, *others = [values.index for values in held if is_from("pandas", values, "Series")] or [None]
    if any(not own.equals(first) and own.isin(first).all() for own in others):
        raise DataError("the Series have their rows in different orders\nhelp: align them with `pandas.DataFrame(X)`")
    return Frame([str(name) for name in columns], len(held[0]), lambda place: column(held[place]))


def _pandas_frame(X: Any, inputs: list[str]) -> Frame:
    labels = X.columns.tolist()
    # The public way makes a Series, which takes a hundred times as long as answering one row.
    values = getattr(X, "_get_column_array", lambda place: X.iloc[:, place].array)

    def own(place: int) -> object:
        return pandas_column(values(place))

    names = [str(label) for label in labels]
    if any(isinstance(label, str) for label in labels) or (inputs and set(inputs) <= set(names)):
        return Frame(names, len(X), own)
    return _unnamed(len(names), len(X), own)


def answers_like(X: TableLike, codes: NDArray[np.uint16], inputs: list[str], name: str, classes: Sequence[Any]) -> Any:
    """A column from the library that `X` is from, with that library's mark where there is no answer."""
    is_bool = isinstance(classes[0], bool)
    if is_from("polars", X, "DataFrame", "LazyFrame", "Series"):
        polars = sys.modules["polars"]
        can_share = not is_bool and codes.max(initial=0) != MISSING
        series = polars.Series(name, codes if can_share else _native.arrow_answers(codes, is_bool))
        kind = polars.Enum(classes) if isinstance(classes[0], str) else None
        return series if is_bool else polars.Series(name, classes, kind).gather(series)
    if is_from("pandas", X, "DataFrame", "Series"):
        pandas = sys.modules["pandas"]
        if is_bool:
            values = pandas.arrays.BooleanArray(codes == 1, codes == MISSING)
        else:
            # pandas marks a gap with -1, which is what the code of no class reads as with a sign.
            signed = codes.view(np.int16) if len(classes) < 1 << 15 else np.where(codes == MISSING, np.int32(-1), codes)
            values = pandas.Categorical.from_codes(signed, classes)
        index = [X.name] if is_one_row(X, inputs) else X.index
        return pandas.Series(values, index, name=name, copy=False)
    if is_from("pyarrow", X, "Table", "RecordBatch", "RecordBatchReader", "Array", "ChunkedArray"):
        pyarrow = sys.modules["pyarrow"]
        array = pyarrow.array(_native.arrow_answers(codes, is_bool))
        return array if is_bool else pyarrow.array(classes).take(array)
    return np.ma.MaskedArray(codes == 1 if is_bool else np.take(classes, codes, mode="clip"), codes == MISSING)
