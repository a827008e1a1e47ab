//! The declarations of a frame, for a classifier that is given no theory.

use arrow_array::Array;
use arrow_schema::DataType;
use kbann::table::{self, ReadOptions};
use kbann::theory::diagnostic::Span;
use kbann::theory::schema::{Category, Field, Kind, Schema, Value};
use kbann::theory::{Theory, print};
use pyo3::prelude::*;

use crate::expert::PyExpert;
use crate::frame::{self, Frame};
use crate::{errors, threads};

/// A theory without rules for a frame and these classes, each with whether it is text, or else a bool; and a note
/// on each column that it leaves out.
///
/// Text is declared as `kbann init` declares it. But a fold must be able to read any other fold, so categories are
/// open, and a column of numbers stays one whatever values these rows happen to have.
#[pyfunction]
pub fn declare(py: Python, frame: Frame, classes: Option<Vec<(String, bool)>>) -> PyResult<(PyExpert, Vec<String>)> {
    let columns = frame.columns(frame.names.iter().map(String::as_str))?;
    let rows = columns.rows();
    threads::until_interrupted(py, None, || {
        let batches = rows.all_batches();
        let (mut inputs, mut others, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let field = |name: &str, kind| Field::new(name, kind, Span::default());
        for (place, array) in batches[0].columns().iter().enumerate() {
            match array.data_type() {
                DataType::Boolean => inputs.push(field(&rows.names[place], Kind::Bool)),
                own if own.is_numeric() => {
                    inputs.push(field(&rows.names[place], Kind::Number { missing: Vec::new() }));
                }
                _ => others.push(place),
            }
        }
        if !others.is_empty() {
            let texts = batches.iter().map(|batch| batch.project(&others).expect("the places are its own")).collect();
            let inferred = table::infer_schema(frame::data(texts), &ReadOptions::default());
            for column in inferred.map_err(|error| errors::table(error, ""))?.columns {
                match column.kind {
                    Ok(Kind::Category(own)) => {
                        inputs.push(field(&column.name, Kind::Category(Category { open: true, ordered: false, ..own })))
                    }
                    Ok(Kind::Date { .. } | Kind::Text) => {
                        notes.push(format!(
                            "the column `{}` is left out: only rules can use dates and free text",
                            column.name
                        ));
                    }
                    Ok(kind) => inputs.push(Field { missing: column.marks, ..field(&column.name, kind) }),
                    Err(cause) => notes.push(format!("the column `{}` is left out: {cause}", column.name)),
                }
            }
        }
        let value = |(name, is_text): (String, bool)| if is_text { Value::text(name) } else { Value::new(name) };
        let closed =
            |names: Vec<_>| Category { values: names.into_iter().map(value).collect(), open: false, ordered: false };
        let mut output = field("label", classes.map_or(Kind::Bool, |names| Kind::Category(closed(names))));
        while !table::find_columns(rows.names, [&*output.name]).is_empty() {
            output.name.insert_str(0, "true_");
        }
        let theory = Theory::parse("declarations", print::declarations(&Schema { inputs, output }));
        Ok((PyExpert(theory.map_err(errors::rejected)?.into()), notes))
    })?
}
