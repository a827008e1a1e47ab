//! The short way for one row, which a service takes: a dict of plain values, read with no frame and no threads.

use kbann::model::Expert;
use kbann::table::{Scalar, Table};
use kbann::theory::schema::{Field, Kind};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString};

/// Nothing unless `row` is such a dict, with a value that fits each input under its exact name. Whatever else it is, a
/// frame reads it, or says what is wrong.
pub fn read(expert: &Expert, row: &Bound<PyAny>) -> Option<Table> {
    let (row, fields) = (row.cast_exact::<PyDict>().ok()?, &expert.schema().inputs);
    if row.len() > fields.len() && !row.iter().all(|(_, value)| scalar(&value).is_some()) {
        return None;
    }
    let values = fields.iter().map(|field| row.get_item(&field.name).ok()?).collect::<Option<Vec<_>>>()?;
    let named = fields.iter().zip(&values).map(|(field, value)| Some((&*field.name, for_input(field, value)?)));
    expert.read_row(named.collect::<Option<Vec<_>>>().filter(|named| !named.is_empty())?).ok()
}

/// A frame also works out the decimal mark of a number that is given as text.
fn for_input<'a>(field: &Field, value: &'a Bound<PyAny>) -> Option<Scalar<'a>> {
    scalar(value).filter(|scalar| !matches!((scalar, &field.kind), (Scalar::Text(_), Kind::Number { .. })))
}

fn scalar<'a>(value: &'a Bound<PyAny>) -> Option<Scalar<'a>> {
    if let Ok(number) = value.cast::<PyFloat>() {
        Some(number.value().into())
    } else if let Ok(text) = value.cast_exact::<PyString>() {
        text.to_str().ok().map(Scalar::from)
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Some(truth.is_true().into())
    } else if value.is_exact_instance_of::<PyInt>() {
        value.extract::<i64>().ok().map(Scalar::from)
    } else {
        value.is_none().then_some(Scalar::Missing)
    }
}
