//! A column of Python objects as the Arrow array that a data frame would hold for the same values.

use std::cell::LazyCell;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, TimestampMicrosecondArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString, PyType};

use crate::errors;

/// Python's `toordinal` for 1970-01-01.
const EPOCH: i32 = 719_163;

#[derive(Clone, Copy)]
enum Scalar {
    Missing,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// Since 1970.
    Days(i32),
    /// Since 1970. With the seconds by which its zone is ahead of UTC, that is in UTC.
    Microseconds(i64, Option<i64>),
    /// Read as the text that it prints as.
    Other,
}

/// Of the one type that holds every value exactly, or else the text that a file would hold for each.
pub fn column(objects: &[Bound<PyAny>]) -> PyResult<ArrayRef> {
    fn all<T, A: FromIterator<Option<T>>>(scalars: &[Scalar], read: impl Fn(Scalar) -> Option<T>) -> Option<A> {
        scalars.iter().map(|&own| if let Scalar::Missing = own { Some(None) } else { read(own).map(Some) }).collect()
    }
    let mut scalars = Vec::new();
    for object in objects {
        match scalar(object)? {
            Scalar::Other => return texts(objects),
            own => scalars.push(own),
        }
    }
    let bool = |own| if let Scalar::Bool(truth) = own { Some(truth) } else { None };
    let integer = |own| if let Scalar::Integer(integer) = own { Some(integer) } else { bool(own).map(i64::from) };
    let float = |own| match own {
        Scalar::Float(float) => Some(float),
        _ => integer(own).filter(|integer| integer.unsigned_abs() <= 1 << 53).map(|integer| integer as f64),
    };
    let days = |own| if let Scalar::Days(days) = own { Some(days) } else { None };
    // A column has one zone. Moments with several offsets become text, in which each keeps its own date.
    let ahead = scalars.iter().find_map(|own| if let Scalar::Microseconds(_, ahead) = own { *ahead } else { None });
    let zone =
        ahead.map(|it| format!("{}{:02}:{:02}", if it < 0 { '-' } else { '+' }, it.abs() / 3600, it.abs() / 60 % 60));
    let moment = |own| match own {
        Scalar::Microseconds(count, offset) => (offset == ahead).then_some(count),
        _ => days(own).filter(|_| ahead.is_none()).map(|days| i64::from(days) * 86_400_000_000),
    };
    let is_empty = scalars.iter().all(|own| matches!(own, Scalar::Missing));
    let typed = (all::<_, BooleanArray>(&scalars, bool).filter(|_| !is_empty).map(|own| Arc::new(own) as ArrayRef))
        .or_else(|| Some(Arc::new(all::<_, Int64Array>(&scalars, integer)?)))
        .or_else(|| Some(Arc::new(all::<_, Float64Array>(&scalars, float)?)))
        .or_else(|| Some(Arc::new(all::<_, Date32Array>(&scalars, days)?)))
        .or_else(|| Some(Arc::new(all::<_, TimestampMicrosecondArray>(&scalars, moment)?.with_timezone_opt(zone))));
    typed.map_or_else(|| texts(objects), Ok)
}

fn texts(objects: &[Bound<PyAny>]) -> PyResult<ArrayRef> {
    let mut texts = LargeStringBuilder::with_capacity(objects.len(), 0);
    let has_comma =
        LazyCell::new(|| objects.iter().any(|own| own.extract::<&str>().is_ok_and(|own| own.contains(','))));
    for object in objects {
        if let Ok(text) = object.cast::<PyString>() {
            texts.append_value(text.to_str()?);
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            texts.append_value(str::from_utf8(bytes.as_bytes()).map_err(errors::plain)?);
        } else {
            match scalar(object)? {
                Scalar::Missing => texts.append_null(),
                Scalar::Bool(truth) => texts.append_value(if truth { "true" } else { "false" }),
                // Beside a decimal comma, `1.234` would be a thousand times as much. `1234e-3` has no mark to mistake.
                Scalar::Float(number) if number.fract().abs() > 0.0 && *has_comma => {
                    let text = number.to_string();
                    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
                    texts.append_value(format!("{whole}{fraction}e-{}", fraction.len()));
                }
                _ => texts.append_value(unwrapped(object)?.as_ref().unwrap_or(object).str()?.to_str()?),
            }
        }
    }
    Ok(Arc::new(texts.finish()))
}

fn scalar(object: &Bound<PyAny>) -> PyResult<Scalar> {
    static DATE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let float = |number: f64| if number.is_nan() { Scalar::Missing } else { Scalar::Float(number) };
    Ok(if let Ok(number) = object.cast::<PyFloat>() {
        float(number.value())
    } else if object.is_none() {
        Scalar::Missing
    } else if let Ok(truth) = object.cast::<PyBool>() {
        Scalar::Bool(truth.is_true())
    } else if object.is_instance_of::<PyInt>() {
        object.extract().map_or(Scalar::Other, Scalar::Integer)
    } else if object.is_instance_of::<PyString>() {
        Scalar::Other
    } else if matches!(object.get_type().name()?.to_str()?, "NAType" | "NaTType" | "MaskedConstant") {
        Scalar::Missing
    } else if object.is_instance(DATE.import(object.py(), "datetime", "date")?)? {
        moment(object)?
    } else {
        unwrapped(object)?.map_or(Ok(Scalar::Other), |value| scalar(&value))?
    })
}

/// The Python value inside a scalar of NumPy or Arrow, or a member of an enumeration.
fn unwrapped<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    static NUMPY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static ENUM: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if object.is_instance(ENUM.import(py, "enum", "Enum")?)? {
        return object.getattr("value").map(Some);
    }
    if !object.is_instance(NUMPY.import(py, "numpy", "generic")?)? {
        return object.getattr_opt("as_py")?.map(|method| method.call0()).transpose();
    }
    let dtype = object.getattr("dtype")?;
    Ok(Some(match dtype.getattr("kind")?.extract()? {
        'f' => {
            // A narrow float means the decimal that it prints as, except a whole one of 16 bits.
            let exact: f64 = object.extract()?;
            let is_whole = exact.fract() == 0.0 && dtype.getattr("itemsize")?.eq(2)?;
            PyFloat::new(py, if is_whole { exact } else { object.str()?.to_str()?.parse().unwrap_or(exact) }).into_any()
        }
        'M' => object.call_method1("astype", ("datetime64[us]",))?.call_method0("item")?,
        'm' if object.ne(object)? => py.None().into_bound(py),
        'b' | 'i' | 'u' => object.call_method0("item")?,
        _ => return Ok(None),
    }))
}

/// A `date` or a `datetime`.
fn moment(object: &Bound<PyAny>) -> PyResult<Scalar> {
    let days = object.call_method0("toordinal")?.extract::<i32>()? - EPOCH;
    if !object.hasattr("hour")? {
        return Ok(Scalar::Days(days));
    }
    let mut count = i64::from(days);
    for (part, scale) in [("hour", 24), ("minute", 60), ("second", 60), ("microsecond", 1_000_000)] {
        count = count * scale + object.getattr(part)?.extract::<i64>()?;
    }
    let offset = object.call_method0("utcoffset")?;
    let ahead: f64 = if offset.is_none() { 0.0 } else { offset.call_method0("total_seconds")?.extract()? };
    Ok(Scalar::Microseconds(count - (ahead * 1e6) as i64, (!offset.is_none()).then_some(ahead as i64)))
}
