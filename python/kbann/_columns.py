"""A column from any library in a form that `src/columns.rs` reads, with its type and its gaps kept.

None of those libraries is imported here: one that the caller has not imported cannot have made the column.
"""

import datetime
import sys
from collections.abc import Collection
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import DataError


class Typed(NamedTuple):
    """Values that NumPy's own types cannot describe."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None
    arrow_type: str | None = None
    """The type that has these bits."""


class Categorical(NamedTuple):
    codes: NDArray[Any]
    categories: object


@cache
def _classes(module: ModuleType, names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(module, name) for name in names)


def is_from(library: str, value: object, *types: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, _classes(module, types))


def objects(values: Collection[Any]) -> NDArray[np.object_]:
    """Each value as it is. Left to choose one type for all, NumPy would round some and turn others into text."""
    return np.fromiter(values, object, len(values))


def column(values: Any) -> object:
    if isinstance(values, np.ndarray):
        return numpy_column(values)
    if is_from("pandas", values, "Series", "Index"):
        return pandas_column(values.array)
    if is_from("pandas.api.extensions", values, "ExtensionArray"):
        return pandas_column(values)
    if is_from("polars", values, "Series"):
        return polars_column(values)
    if is_from("pyarrow", values, "Array", "ChunkedArray"):
        return values
    return numpy_column(np.asarray(values)) if hasattr(values, "__array__") else objects(values)


def numpy_column(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> object:
    if type(values) is not np.ndarray:
        is_masked = is_from("numpy.ma", values, "MaskedArray")
        return numpy_column(np.asarray(values), np.ma.getmaskarray(values) if is_masked else missing)
    match values.dtype.kind:
        case "b" | "i" | "u" | "f" | "O" if not (values.dtype.isnative and values.flags.aligned):
            return numpy_column(values.astype(values.dtype.newbyteorder("=")), missing)
        case "f" if values.itemsize == 2:
            return Typed(values.view(np.uint16), missing, "Float16")
        case "f" if values.itemsize > 8:
            return numpy_column(values.astype(np.float64), missing)
        case "b" | "i" | "u" | "f":
            return values if missing is None else Typed(values, missing)
        case "c":
            raise DataError("Complex data not supported")
        case "M":
            return _moments(values, missing)
        case "m":
            # As objects, some would be bare numbers of their unit.
            return numpy_column(values.astype(str), np.isnat(values) if missing is None else missing | np.isnat(values))
    values = values.astype(object, copy=False)
    return values if missing is None else np.where(missing, np.array(None), values)


def _moments(values: NDArray[np.datetime64], missing: NDArray[np.bool_] | None, zone: str | None = None) -> Typed:
    missing = np.isnat(values) if missing is None else missing | np.isnat(values)
    unit = np.datetime_data(values.dtype)[0]
    if unit in ("Y", "M", "W", "D"):
        return Typed(values.astype("datetime64[D]").astype(np.int32), missing, "Date32")
    unit, zone = "ns" if unit == "ns" else "us", f', "{zone}"' if zone else ""
    return Typed(values.astype(f"datetime64[{unit}]").view(np.int64), missing, f"Timestamp({unit}{zone})")


def _zone_name(zone: datetime.tzinfo) -> str | None:
    """As Arrow knows it: a fixed offset, or the name that zoneinfo or pytz gives it."""
    if zone.utcoffset(None) is not None:
        return datetime.time(tzinfo=zone).isoformat()[8:14]
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def polars_column(series: Any) -> object:
    # Arrow has no such types, or Polars lays them out in its own way.
    match type(series.dtype).__name__:
        case "Null" | "Int128" | "UInt128":
            return series.cast(str)
        case "Object":
            return series.to_numpy()
    return series


def pandas_column(values: Any) -> object:
    """It needs pyarrow only for a column that pandas already keeps there."""
    if isinstance(values, np.ndarray):
        return numpy_column(values)
    if is_from("pandas", values, "Categorical"):
        return Categorical(values.codes, numpy_column(values.categories.to_numpy()))
    if is_from("pandas.arrays", values, "ArrowExtensionArray"):
        return values.__arrow_array__()
    if is_from("pandas.arrays", values, "IntegerArray", "FloatingArray", "BooleanArray"):
        own = values.dtype.numpy_dtype
        return numpy_column(values.to_numpy(own, na_value=own.type(0)), values.isna())
    if (zone := getattr(values, "tz", None)) is not None:
        name = _zone_name(zone)
        return _moments(np.asarray(values.tz_convert(None)), None, name) if name else values.to_numpy(object)
    if is_from("pandas.arrays", values, "SparseArray") and values.dtype.subtype.kind == "f":
        return numpy_column(values.to_numpy(values.dtype.subtype, na_value=np.nan))
    if values.dtype.kind in "bfM":
        return numpy_column(np.asarray(values))
    return values.to_numpy(object, na_value=None)
