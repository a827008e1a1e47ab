//! The library's errors as the exceptions of `kbann/errors.py`, each with its help below it.

use std::fmt::Display;
use std::io;
use std::path::Path;

use clap::ValueEnum;
use kbann::cli::output::WriteError;
use kbann::export::ExportError;
use kbann::integrate::IntegrateError;
use kbann::table::{CellProblem, Place, Problem, TableError};
use kbann::theory::Rejected;
use kbann::theory::diagnostic::{self, OptionNames};
use kbann::train::{TrainError, UnusedOption};
use pyo3::{PyErr, PyResult, import_exception};

import_exception!(kbann.errors, KbannError);
import_exception!(kbann.errors, TheoryError);
import_exception!(kbann.errors, DataError);
import_exception!(kbann.errors, ModelFileError);

/// What Python calls the library's options.
const PARAMETERS: OptionNames = OptionNames(|option, _| match option {
    "group" => "`groups`".into(),
    "label" => "`y`".into(),
    "seed" => "`random_state`".into(),
    same => format!("`{same}`"),
});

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

/// Python counts rows from 0, and has no parameter for the label's column or for the decimal mark.
pub fn table(mut error: TableError, output: &str) -> PyErr {
    if let Some(Place::Row(row)) = &mut error.place {
        *row -= 1;
    }
    let help = match &*error.problem {
        Problem::AbsentColumn { name, .. } if name == output => Some("pass the labels as `y`".into()),
        Problem::Cell {
            problem:
                CellProblem::AmbiguousNumber { .. }
                | CellProblem::ContestedNumber { .. }
                | CellProblem::OtherDecimalMark { .. },
            ..
        } => Some("convert the column to numbers first".into()),
        Problem::Cell { problem: CellProblem::AmbiguousDate(_) | CellProblem::OtherDateOrder { .. }, .. } => {
            Some("convert the column to dates first, or declare its order, as in `date dmy` or `date mdy`".into())
        }
        _ => error.help_with(PARAMETERS),
    };
    DataError::new_err(with_help(error, help))
}

fn unused(unused: UnusedOption) -> PyErr {
    plain(with_help(unused.message(PARAMETERS), Some(format_args!("leave out {}", PARAMETERS.0(unused.option, None)))))
}

pub fn training(error: TrainError) -> PyErr {
    let help = match error {
        TrainError::Unused(option) => return unused(option),
        TrainError::OutOfRange(option) => return plain(option.message(PARAMETERS)),
        TrainError::NotANetwork => Some("give it to an `IntegratingClassifier`".into()),
        _ => error.help_with(PARAMETERS),
    };
    plain(with_help(error, help))
}

pub fn integration(error: IntegrateError, output: &str) -> PyErr {
    match error {
        IntegrateError::Clash(clash) => rejected(clash),
        IntegrateError::Unused(option) => unused(option),
        IntegrateError::Table(error) => table(error, output),
        other => plain(other),
    }
}

/// What `open` would refuse raises what `open` would.
pub fn writing(path: &Path, error: WriteError) -> PyErr {
    let message = with_help(format_args!("cannot write {}: {error}", path.display()), error.help());
    let kind = match error {
        WriteError::System(error) => error.kind(),
        WriteError::Folder => io::ErrorKind::IsADirectory,
        WriteError::NoFolder(_) => io::ErrorKind::NotFound,
        WriteError::ReadOnly => io::ErrorKind::PermissionDenied,
        _ => return plain(message),
    };
    io::Error::new(kind, message).into()
}

pub fn export(error: ExportError) -> PyErr {
    plain(with_help(&error, Some(error.help())))
}

/// One of the words that the command line takes for this option.
pub fn choice<T: ValueEnum>(option: &str, word: &str) -> PyResult<T> {
    T::from_str(word, false).map_err(|_| {
        let words =
            T::value_variants().iter().filter_map(|value| Some(format!("'{}'", value.to_possible_value()?.get_name())));
        plain(format!("`{option}` is one of {}, and not '{word}'", words.collect::<Vec<_>>().join(", ")))
    })
}
