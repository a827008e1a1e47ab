//! A theory from SQL or a decision table.

use kbann::import::{self, ImportError, ImportOptions, Language, OpenData};
use kbann::table::{Decimal, ReadOptions};
use kbann::theory::diagnostic::OptionNames;
use pyo3::prelude::*;

use crate::expert::PyExpert;
use crate::frame::{self, Frame};
use crate::{errors, threads};

const PARAMETERS: OptionNames = OptionNames(|option, _| match option {
    "data" => "`X`".into(),
    "rules_sheet" => "`sheet`".into(),
    same => format!("`{same}`"),
});

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    is_sql: bool,
    label: Option<String>,
    sheet: Option<String>,
    decimal: Option<String>,
    assume_complete: bool,
}

/// The theory, and the notes on it.
#[pyfunction]
pub fn import_rules(
    py: Python,
    name: &str,
    contents: &[u8],
    frame: Option<Frame>,
    options: Options,
) -> PyResult<(PyExpert, Vec<String>)> {
    let Options { is_sql, label, sheet, decimal, assume_complete } = options;
    let decimal = decimal.map(|word| errors::choice::<Decimal>("decimal", &word)).transpose()?;
    let reading = ReadOptions { label, decimal, ..ReadOptions::default() };
    let options = ImportOptions { reading, rules_sheet: sheet, assume_complete };
    let columns = frame.as_ref().map(|frame| frame.columns(frame.names.iter().map(String::as_str))).transpose()?;
    let rows = columns.as_ref().map(|columns| columns.rows());
    let imported = threads::until_interrupted(py, None, || {
        let open = rows.as_ref().map(|rows| || frame::data(rows.all_batches()));
        let language = if is_sql { Language::Sql } else { Language::DecisionTable };
        import::import(name, contents, language, open.as_ref().map(|open| open as OpenData), &options)
    })?;
    let imported = imported.map_err(|error| match error {
        ImportError::Data(error) => errors::table(error, ""),
        _ => errors::plain(errors::with_help(format_args!("{name}: {error}"), error.help_with(PARAMETERS))),
    })?;
    Ok((PyExpert(imported.theory.into()), imported.notes))
}
