//! Rows of data as typed columns, and the reading and writing of them.
//!
//! `data` opens a table in any format as runs of `cells`, which `convert` turns into columns. Text goes by way of `chunks`
//! of whole rows, which `split` cuts up; `header` and `evidence` settle its conventions beforehand, from its start.

#[cfg(feature = "arrow")]
mod arrow;
mod audit;
mod cells;
mod chunks;
mod columns;
mod convert;
mod data;
mod digits;
mod error;
mod evidence;
mod fingerprint;
mod formats;
mod hashing;
mod header;
mod inference;
mod number;
mod options;
mod origin;
mod outliers;
mod pipeline;
mod placeholder;
mod read;
mod reader;
mod recall;
mod rows;
mod skipped;
mod split;
mod storage;
mod tails;
mod text;
mod totals;
mod vocabulary;
mod write;

pub(crate) use audit::find_numbers;
pub use audit::{Audit, Mismatch, audit};
pub use columns::{Column, Examples, Table};
pub use data::Data;
pub use error::{CellProblem, Names, Place, Problem, Role, Suspicion, TableError};
pub use fingerprint::{Fingerprint, Overlap};
pub use formats::folder::check_folder;
#[cfg(feature = "parquet")]
pub(crate) use formats::parquet::{EXTENSION, EXTENSIONS};
#[cfg(feature = "arrow")]
pub use header::find_columns;
pub use inference::{InferredColumn, InferredSchema, Unusable, infer_schema};
pub use number::Decimal;
pub(crate) use number::Notation;
pub use options::ReadOptions;
pub(crate) use outliers::winsorized;
pub use read::{Batch, read_examples, read_table, stream_examples, stream_table};
pub use skipped::Skipped;
pub use storage::Storage;
pub(crate) use tails::Tails;
pub(crate) use text::{MISSING_MARKS, fold_name, fold_value, is_blank, same_columns};
pub(crate) use vocabulary::{BOOLS, Vocabulary};
pub use write::{Kept, write_cell};
