//! What to say when labelled rows cannot be read. The column may hold outcomes, and not the right answers.

use std::path::Path;

use super::Failure;
use super::failure::FLAGS;
use crate::table::{CellProblem, ColumnRole, Problem, ReadOptions, TableError};
use crate::theory::schema::Schema;

pub fn label_failure(path: &Path, mut error: TableError, schema: &Schema, options: &ReadOptions) -> Failure {
    let label = options.label_name(schema);
    let mut offer = None;
    match &mut *error.problem {
        // The reader knows the column by the output's name.
        Problem::Cell { column, problem, .. } if *column == schema.output.name => {
            label.clone_into(column);
            if matches!(problem, CellProblem::NotABool | CellProblem::UndeclaredValue { .. }) {
                offer = Some(if label.contains(' ') { format!("'{label}'") } else { label.to_owned() });
            }
        }
        Problem::AbsentColumn { role: ColumnRole::Label, nearest: None, suspicion: None, .. }
            if options.label.is_none() =>
        {
            offer = Some("COLUMN".to_owned());
        }
        _ => {}
    }
    let help = error.help_with(FLAGS).map(|cure| match offer {
        Some(column) => {
            format!("{cure}\n      to count the answers against outcomes that are not the classes, use `kbann eval --outcome {column}`")
        }
        None => cure,
    });
    Failure::in_file(path, error).with_help(help)
}
