//! An expert's answers to a frame, as NumPy and Arrow arrays.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, UInt16Array};
use arrow_buffer::NullBuffer;
use kbann::table::Table;
use kbann::theory::schema::{Code, MISSING, Schema};
use numpy::ndarray::Array2;
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3_arrow::PyArray;

use crate::columns::bits;
use crate::frame::{Frame, input_names};
use crate::threads::Jobs;
use crate::{errors, threads};

/// From so many rows on, answering may take long enough for Ctrl-C to matter, and starting threads for it costs little.
const MANY_ROWS: usize = 1 << 22;

/// `width` values for each row, one row after another.
pub fn for_each_row<'py, T: Element + Copy + Send>(
    py: Python<'py>,
    frame: &Frame<'py>,
    (schema, width): (&Schema, usize),
    jobs: Jobs,
    answer: impl Fn(&Table) -> Vec<T> + Send + Sync,
) -> PyResult<Bound<'py, PyArray1<T>>> {
    let columns = frame.columns(input_names(schema))?;
    let (rows, array) = (columns.rows(), PyArray1::zeros(py, frame.rows * width, false));
    let mut output = array.try_readwrite()?;
    let output = output.as_slice_mut()?;
    let work = || rows.answer(schema, (output, width), answer);
    let answered = match frame.rows < MANY_ROWS {
        true => threads::briefly(py, jobs, work)?,
        false => threads::until_interrupted(py, jobs, work)?,
    };
    answered.map_err(|error| errors::table(error, &schema.output.name))?;
    Ok(array)
}

/// These classes' columns, with each row summing to 1 in 64 bits, as scikit-learn checks, or else all NaN.
pub fn widened(probabilities: &Array2<f32>, order: &[usize]) -> Vec<f64> {
    let (narrow, mut wide) = (probabilities.as_standard_layout(), vec![0.0; probabilities.nrows() * order.len()]);
    let rows = narrow.as_slice().unwrap_or_default().chunks_exact(probabilities.ncols());
    for (wide, row) in wide.chunks_exact_mut(order.len()).zip(rows) {
        let total: f64 = order.iter().map(|&class| f64::from(row[class])).sum();
        wide.iter_mut().zip(order).for_each(|(wide, &class)| *wide = f64::from(row[class]) / total);
    }
    wide
}

/// Bools, or else the codes themselves, with a null for no answer.
#[pyfunction]
pub fn arrow_answers(py: Python, codes: PyReadonlyArray1<Code>, is_bool: bool) -> PyResult<PyArray> {
    let codes = codes.as_slice()?;
    Ok(PyArray::from_array_ref(py.detach(|| -> ArrayRef {
        let nulls = codes.contains(&MISSING).then(|| NullBuffer::new(bits(codes, |code| code != MISSING)));
        match is_bool {
            true => Arc::new(BooleanArray::new(bits(codes, |code| code == 1), nulls)),
            false => Arc::new(UInt16Array::new(codes.to_vec().into(), nulls)),
        }
    })))
}
