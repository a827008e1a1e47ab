//! Why an expert cannot be exported.

use super::Dialect;

/// Why an export failed. Each variant's message gives the cause.
#[allow(missing_docs, reason = "the messages say it")]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExportError {
    #[error("SQL is for theories, and this is a model")]
    SqlOfModel,
    #[error("`{0}` is not the name of a table")]
    TableName(String),
    #[error("a column's name cannot be empty in SQL")]
    EmptyName,
    #[error("{0:?} holds the character NUL, which SQL cannot")]
    Nul(String),
    #[error("{dialect} takes `{first}` and `{second}` for one column")]
    SameColumn { dialect: Dialect, first: String, second: String },
    #[error("the query needs {needed} columns at once, and {dialect} allows {}", dialect.most_columns())]
    TooWide { dialect: Dialect, needed: usize },
    #[error("the rules and formulas rest on each other too deeply for {0}")]
    TooDeep(Dialect),
    #[error("the expert `{0}` is another system's predictions, which ONNX cannot hold")]
    OutsideExpert(String),
    #[error("the theory has no input, so ONNX cannot tell how many rows to answer")]
    NoInput,
    #[error("the value `{}…` has too many spellings for ONNX to match", String::from_iter(.0.chars().take(40)))]
    LongValue(String),
    #[error("ONNX cannot express {0}")]
    NotInOnnx(String),
    #[error("the file would have {0} bytes, and ONNX allows 2 GiB")]
    TooLarge(usize),
}

impl ExportError {
    /// The cure.
    pub fn help(&self) -> &'static str {
        match self {
            ExportError::SqlOfModel => "export it to ONNX, or export the rules that `refine` reads off it",
            ExportError::TableName(_) => {
                "write `table` or `schema.table`, with double quotes around a part that holds a full stop"
            }
            ExportError::EmptyName | ExportError::Nul(_) => "rename it",
            ExportError::SameColumn { dialect: Dialect::Postgres, .. } => {
                "it reads only the first 63 bytes of a name, so make them differ sooner"
            }
            ExportError::SameColumn { .. } => "it ignores letter case in names, so rename one of them",
            ExportError::TooWide { .. } | ExportError::TooDeep(_) => "split the theory, or export it to ONNX",
            ExportError::OutsideExpert(_) => "integrate the other experts without it, or answer with `predict`",
            ExportError::NoInput => "declare an input",
            ExportError::LongValue(_) => "shorten it",
            ExportError::NotInOnnx(_) => "work that out before the model runs, or export the theory to SQL",
            ExportError::TooLarge(_) => "declare fewer inputs or values, or integrate fewer experts",
        }
    }
}
