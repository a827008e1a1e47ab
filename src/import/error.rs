//! Why rules cannot be imported: the place, the cause and the cure.

use std::fmt;

use crate::table::{Problem, TableError};
use crate::theory::diagnostic::OptionNames;

/// Where something stands in the imported file, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// In SQL, where the column counts characters.
    #[expect(missing_docs)]
    Text { line: usize, column: usize },
    /// In delimited text, where the column counts cells.
    #[expect(missing_docs)]
    Field { line: usize, column: usize },
    /// In a worksheet.
    #[expect(missing_docs)]
    Cell { row: usize, column: usize },
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Position::Text { line, column } => write!(formatter, "line {line}, column {column}"),
            Position::Field { line, column } => write!(formatter, "line {line}, cell {column}"),
            Position::Cell { row, column } => write!(formatter, "cell {}{row}", column_letters(column)),
        }
    }
}

fn column_letters(column: usize) -> String {
    column
        .checked_sub(1)
        .map_or_else(String::new, |it| format!("{}{}", column_letters(it / 26), char::from(b'A' + (it % 26) as u8)))
}

/// The caller knows the files' names, and adds them.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// Something in the rules has no exact translation.
    #[error("{}{message}", position.map(|position| format!("{position}: ")).unwrap_or_default())]
    Rules {
        /// None if it is the whole file.
        position: Option<Position>,
        /// The cause.
        message: String,
        /// The cure, in which `{data}`, `{label}` and `{decimal}` stand for those options.
        #[doc(hidden)]
        help: String,
    },
    /// The decision table is no table.
    #[error(transparent)]
    Table(TableError),
    /// The data cannot be read.
    #[error(transparent)]
    Data(TableError),
}

impl ImportError {
    /// What to do about it.
    pub fn help_with(&self, names: OptionNames) -> Option<String> {
        match self {
            ImportError::Rules { help, .. } => Some(
                (["data", "label", "decimal"].iter())
                    .fold(help.clone(), |help, option| help.replace(&format!("{{{option}}}"), &names.of(option))),
            ),
            ImportError::Table(error) => match &*error.problem {
                Problem::AmbiguousSheet(_) => Some(format!("name the one with {}", names.of("rules_sheet"))),
                Problem::NoSheets => Some(format!("leave out {}", names.of("rules_sheet"))),
                Problem::OtherFormat(_) | Problem::NotText => Some("save the table as xlsx or CSV".into()),
                _ => error.help_with(names),
            },
            ImportError::Data(error) => error.help_with(names),
        }
    }
}

pub type Outcome<T> = Result<T, ImportError>;

pub fn refuse<T>(
    position: impl Into<Option<Position>>,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Outcome<T> {
    Err(ImportError::Rules { position: position.into(), message: message.into(), help: help.into() })
}

/// A user's text as a message quotes it: between backticks, on one line, and cut short if it is long.
pub fn quoted(text: impl fmt::Display) -> String {
    let text = text.to_string().replace(char::is_control, " ");
    let kept = &text[..text.floor_char_boundary(60)];
    format!("`{kept}{}`", if kept.len() < text.len() { "..." } else { "" })
}
