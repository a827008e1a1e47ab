//! `kbann eval --outcome`: tabulates the answers against a column whose values are not the classes.

use std::path::Path;

use super::failure::FLAGS;
use super::terminal::FormatFlag;
use super::{Failure, Outcome, data};
use crate::evaluate::{OutcomeError, OutcomeTable};
use crate::model::Expert;
use crate::table::ReadOptions;
use crate::theory::diagnostic::OptionNames;

/// The outcome is read as a kept column.
const OUTCOME_FLAGS: OptionNames =
    OptionNames(|option, value| FLAGS.0(if option == "keep" { "outcome" } else { option }, value));

pub fn tabulate(expert: &Expert, path: &Path, options: &ReadOptions, column: &str, format: &FormatFlag) -> Outcome {
    let table = OutcomeTable::read(expert, data::open(path)?, options, column)
        .map_err(|error| outcome_failure(path, &error, OUTCOME_FLAGS))?;
    data::note_skipped(path, table.skipped);
    if table.all.known() == 0 {
        let failure = Failure::in_file(path, format_args!("no row has a value in column `{column}`"));
        return Err(failure.with_help(Some("give `--outcome` a column that says what became of each row")));
    }
    format.print(&table)
}

pub fn outcome_failure(path: &Path, error: &OutcomeError, flags: OptionNames) -> Failure {
    Failure::in_file(path, error).with_help(match error {
        OutcomeError::Read(error) => error.help_with(flags),
        OutcomeError::TooManyValues(_) => Some(format!(
            "give {} a column with a few values, such as good and bad; cut a number into bands first",
            flags.of("keep")
        )),
        OutcomeError::OtherRows(_) => Some("remove the titles, totals and footnotes from the table".to_owned()),
    })
}
