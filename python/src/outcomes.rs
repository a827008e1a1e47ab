//! Answers beside a column whose values need not be classes: one expert's by outcome, and the changes between two.

use arrow_array::RecordBatch;
use kbann::evaluate::{Changes, OutcomeError, OutcomeTable};
use kbann::present::{ChangeSummary, GoalDifference};
use kbann::table::{ColumnRole, Data, Problem, ReadOptions};
use pyo3::prelude::*;

use crate::errors::{self, DataError};
use crate::expert::PyExpert;
use crate::figures::{TextAndJson, text_and_json};
use crate::frame::{Frame, data, input_names};
use crate::threads;

/// A table that can be read once for each expert.
#[derive(Clone, Copy)]
struct Batches<'a>(&'a [RecordBatch]);

impl From<Batches<'_>> for Data<'static> {
    fn from(Batches(batches): Batches) -> Data<'static> {
        data(batches.to_vec())
    }
}

#[pyfunction]
pub fn tabulate(py: Python, expert: &PyExpert, frame: Frame, outcome: &str) -> PyResult<TextAndJson> {
    let columns = frame.columns(input_names(expert.0.schema()).chain([outcome]))?;
    let rows = columns.rows();
    let read = || OutcomeTable::read(&expert.0, data(rows.all_batches()), &ReadOptions::default(), outcome);
    let table = threads::until_interrupted(py, None, read)?.map_err(|error| failure(error, "outcome"))?;
    if table.all.known() == 0 {
        return Err(DataError::new_err(format!("no row has a value in column `{outcome}`, which `outcome` names")));
    }
    Ok(text_and_json(&table))
}

#[pyfunction]
pub fn diff(py: Python, old: &PyExpert, new: &PyExpert, frame: Frame, label: Option<String>) -> PyResult<TextAndJson> {
    let experts = [&old.0, &new.0];
    let declared =
        experts.iter().flat_map(|expert| input_names(expert.schema()).chain([&*expert.schema().output.name]));
    let columns = frame.columns(declared.chain(label.as_deref()))?;
    let (rows, options) = (columns.rows(), ReadOptions { label, ..ReadOptions::default() });
    let read = || Changes::read(experts, Batches(&rows.all_batches()), &options);
    let changes = threads::until_interrupted(py, None, read)?.map_err(|error| failure(error, "label"))?;
    let names = experts.map(|expert| expert.theory().source().name());
    let names = if names[0] == names[1] { ["old", "new"] } else { names };
    Ok(text_and_json(&ChangeSummary { names, changes, goals: GoalDifference::between(experts) }))
}

/// `parameter` is the one that names the column.
fn failure(error: OutcomeError, parameter: &str) -> PyErr {
    let help = match error {
        OutcomeError::Read(ref error)
            if matches!(*error.problem, Problem::AbsentColumn { role: ColumnRole::Kept, .. }) =>
        {
            Some(format!("give `{parameter}` the name of a column of X"))
        }
        OutcomeError::Read(error) => return errors::table(error, ""),
        OutcomeError::TooManyValues(_) => {
            Some(format!("give `{parameter}` a column with a few values, such as good and bad"))
        }
        OutcomeError::OtherRows(_) => None,
    };
    DataError::new_err(errors::with_help(error, help))
}
