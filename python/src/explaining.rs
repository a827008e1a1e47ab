//! Why an expert answers as it does, for every row of a frame.

use kbann::explain::{Attributions, Explainer, Reasoner};
use kbann::model::symbolic::Evaluator;
use kbann::table::{Column, Table};
use kbann::theory::schema::{Code, MISSING};
use numpy::datetime::Datetime;
use numpy::datetime::units::Days;
use numpy::ndarray::Array2;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::expert::PyExpert;
use crate::frame::{Frame, input_names};
use crate::threads::Jobs;
use crate::{errors, threads};

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Each row's class and base, the contributions, the inputs as numbers or codes, and the names of each input's codes.
type Parts<'py> = (Bound<'py, PyArray1<Code>>, Bound<'py, PyArray1<f64>>, Matrix<'py>, Matrix<'py>, Vec<Vec<String>>);

#[pyfunction]
pub fn contributions<'py>(py: Python<'py>, expert: &PyExpert, frame: Frame<'py>, jobs: Jobs) -> PyResult<Parts<'py>> {
    let work =
        |table: &Table| Explainer::new(&expert.0).map(|explainer| (explainer.attributions(table), as_numbers(table)));
    let (Attributions { classes, base, contributions }, data) =
        with_table(py, expert, &frame, jobs, work)?.map_err(errors::plain)?;
    let names =
        expert.0.schema().inputs.iter().map(|field| field.kind.value_names().into_iter().map(String::from).collect());
    let [contributions, data] = [contributions, data].map(|own| PyArray2::from_owned_array(py, own));
    Ok((PyArray1::from_vec(py, classes), PyArray1::from_vec(py, base), contributions, data, names.collect()))
}

/// The texts, and each row's place among them.
#[pyfunction]
pub fn reasons<'py>(
    py: Python<'py>,
    expert: &PyExpert,
    frame: Frame<'py>,
    jobs: Jobs,
) -> PyResult<(Vec<String>, Bound<'py, PyArray1<usize>>)> {
    let reasons = with_table(py, expert, &frame, jobs, |table| Reasoner::new(&expert.0).reasons(table))?;
    Ok((reasons.texts, PyArray1::from_vec(py, reasons.of_rows)))
}

/// A column for each of these `let`s.
#[pyfunction]
pub fn values<'py>(
    py: Python<'py>,
    expert: &PyExpert,
    frame: Frame<'py>,
    names: Vec<String>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let theory = expert.0.theory();
    let numbers = names.iter().map(|name| theory.formula_named(name).map(|formula| formula.definition));
    let numbers: Vec<_> = numbers.collect::<Result<_, _>>().map_err(errors::plain)?;
    let columns =
        with_table(py, expert, &frame, None, |table| Evaluator::new(theory, &[], &numbers).evaluate(table).numbers)?;
    // NumPy's NaT is the least whole number.
    let date = |day: f64| Datetime::<Days>::from(if day.is_nan() { i64::MIN } else { day as i64 });
    let array = |(column, number): (Vec<f64>, _)| match theory.is_date(number) {
        true => PyArray1::from_iter(py, column.into_iter().map(date)).into_any(),
        false => PyArray1::from_vec(py, column).into_any(),
    };
    Ok(columns.into_iter().zip(numbers).map(array).collect())
}

/// Reads the expert's inputs and runs `work` on them, without the GIL and until Ctrl-C.
pub fn with_table<T: Send>(
    py: Python,
    PyExpert(expert): &PyExpert,
    frame: &Frame,
    jobs: Jobs,
    work: impl FnOnce(&Table) -> T + Send,
) -> PyResult<T> {
    let (schema, columns) = (expert.schema(), frame.columns(input_names(expert.schema()))?);
    let rows = columns.rows();
    let done = threads::until_interrupted(py, jobs, || rows.table(schema).map(|table| work(&table)))?;
    done.map_err(|error| errors::table(error, &schema.output.name))
}

/// NaN where a value is missing, or is neither a number nor a code.
fn as_numbers(table: &Table) -> Array2<f64> {
    let columns = Vec::from_iter(table.columns());
    Array2::from_shape_fn((table.rows(), columns.len()), |(row, input)| match columns[input] {
        Column::Numbers(numbers) => numbers[row],
        Column::Codes(codes) if codes[row] != MISSING => codes[row].into(),
        _ => f64::NAN,
    })
}
