//! The library's errors as the exceptions of `kbann/errors.py`, each with its help below it.

use std::fmt::Display;

use kbann::diagnostic;
use kbann::export::ExportError;
use kbann::integrate::IntegrateError;
use kbann::table::{Place, Problem, TableError};
use kbann::theory::Rejected;
use kbann::train::TrainError;
use pyo3::{PyErr, import_exception};

import_exception!(kbann.errors, KbannError);
import_exception!(kbann.errors, TheoryError);
import_exception!(kbann.errors, DataError);
import_exception!(kbann.errors, ModelFileError);

pub fn with_help(message: impl Display, help: Option<impl Display>) -> String {
    help.map_or_else(|| message.to_string(), |help| format!("{message}\nhelp: {help}"))
}

pub fn plain(error: impl Display) -> PyErr {
    KbannError::new_err(error.to_string())
}

pub fn rejected(rejected: Rejected) -> PyErr {
    let json = diagnostic::to_json([(&rejected.source, &rejected.diagnostics[..])]);
    TheoryError::new_err((rejected.to_string(), json.to_string()))
}

/// Python counts rows from 0, and has no `--label`.
pub fn table(mut error: TableError, output: &str) -> PyErr {
    if let Some(Place::Row(row)) = &mut error.place {
        *row -= 1;
    }
    let help = match &*error.problem {
        Problem::AbsentColumn { name, .. } if name == output => Some("pass the labels as `y`".into()),
        _ => error.help(),
    };
    DataError::new_err(with_help(error, help))
}

pub fn training(error: TrainError) -> PyErr {
    let help = match error {
        TrainError::DaidAfterTraining => Some("leave out `daid`, or start from the theory"),
        TrainError::NotANetwork => Some("give it to an `IntegratingClassifier`"),
        _ => error.help(),
    };
    plain(with_help(error, help))
}

pub fn integration(error: IntegrateError, output: &str) -> PyErr {
    match error {
        IntegrateError::Clash(clash) => rejected(clash),
        IntegrateError::Table(error) => table(error, output),
        other => plain(other),
    }
}

pub fn export(error: ExportError) -> PyErr {
    plain(with_help(&error, Some(error.help())))
}
