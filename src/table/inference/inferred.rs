//! What schema inference finds: a type for each column, or the reason why it makes no input.

use super::dates::DateDoubt;
use crate::table::error::TableError;
use crate::theory::diagnostic::Span;
use crate::theory::schema::{Field, Kind, Schema, Value};
use crate::theory::syntax::limits;

/// What the cells of a table show of its columns.
#[derive(Debug)]
pub struct InferredSchema {
    /// How many rows were read.
    pub rows: usize,
    /// In the file's order, without the columns that have neither a name nor a value.
    pub columns: Vec<InferredColumn>,
}

/// What the cells of one column show.
#[derive(Debug)]
pub struct InferredColumn {
    /// As the header has it.
    pub name: String,
    /// Whether this is [`ReadOptions::label`](crate::table::ReadOptions::label). The label's kind is always a bool or
    /// a closed category.
    pub is_label: bool,
    /// How many cells are empty, or hold a mark such as `?`.
    pub missing: usize,
    /// The type, with a category's values, or the reason why the column makes no input.
    pub kind: Result<Kind, Unusable>,
    /// The words that mean no value in this column alone.
    pub marks: Vec<Value>,
    /// The guesses that were made or passed up, as sentences that follow the column's name.
    pub notes: Vec<String>,
}

/// Why a column makes no input.
#[derive(Debug, thiserror::Error)]
#[doc(hidden)]
pub enum Unusable {
    #[error("it has no name")]
    Unnamed,
    #[error("its cells are not single values")]
    Nested,
    #[error("it is the record's title")]
    Title,
    #[error("it has no values")]
    Empty,
    #[error("it has the same value in every row")]
    Constant,
    #[error("it looks like an identifier")]
    Identifier,
    #[error(transparent)]
    Dates(DateDoubt),
    #[error("it is not UTF-8 text")]
    NotUtf8,
    #[error("its sequences have from {0} to {1} bases, and an input needs one length")]
    UnevenSequences(usize, usize),
    #[error("its sequences are longer than the limit of {} bases", limits::SEQUENCE_LENGTH)]
    LongSequences,
    #[error("a cell needs mending first ({0})")]
    Placeholder(TableError),
    #[error("it holds numbers in all but {count} of its cells ({first})")]
    StrayWords { count: usize, first: TableError },
}

impl InferredSchema {
    /// The usable columns as inputs, and the label as the output. None if no label was named.
    pub fn schema(&self) -> Option<Schema> {
        let fields = |is_label| {
            self.columns.iter().filter(move |column| column.is_label == is_label).filter_map(|column| {
                let kind = column.kind.as_ref().ok()?.clone();
                Some(Field { missing: column.marks.clone(), ..Field::new(&column.name, kind, Span::default()) })
            })
        };
        Some(Schema { inputs: fields(false).collect(), output: fields(true).next()? })
    }
}
