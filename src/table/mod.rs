//! Rows of data as typed columns, and the reading of them.
//!
//! [`read_table`] and [`read_examples`] read a whole file in any format. [`stream_table`] and [`stream_examples`] read
//! one in bounded memory, and [`infer_schema`] finds the types of one that has no declarations yet.

// Each folder imports only from those above it.
mod options;

mod error;

pub(crate) mod pipeline;

mod cells;

mod columns;

mod text;

mod formats;

mod read;

mod inference;

mod help;

pub(crate) use cells::date::Orders;
pub(crate) use cells::matching::{
    MISSING_MARKS, counterparts, fold_name, fold_value, is_blank, means_missing, same_columns,
};
pub(crate) use cells::number::Notation;
pub(crate) use cells::vocabulary::Vocabulary;
pub(crate) use columns::digest::Digest;
pub(crate) use columns::outliers::winsorized;
pub(crate) use columns::projection::Projection;
pub use columns::table::{Column, Examples, Table};
pub(crate) use columns::tails::Tails;
pub use columns::texts::Texts;
pub(crate) use columns::windows::{Strand, Windows};
pub use error::{CellProblem, ColumnRole, NameList, Place, Problem, SchemaMismatch, Suspicion, TableError};
pub use formats::contain::is_decoding;
pub(crate) use formats::folder::check_folder;
#[cfg(feature = "parquet")]
pub(crate) use formats::parquet::{EXTENSION, EXTENSIONS};
pub use formats::storage::Storage;
pub use inference::{InferredColumn, InferredSchema, Unusable, infer_schema};
pub(crate) use inference::{distinct_cells, infer_schema_with};
pub use options::{Decimal, ReadOptions};
#[doc(hidden)]
pub use read::audit::audit;
pub(crate) use read::audit::find_numbers;
pub use read::audit::{Audit, Mismatch};
pub use read::data::Data;
pub(crate) use read::genome::{GenomeReader, Piece, Stretch};
pub(crate) use read::grid::{Grid, GridRow};
pub use read::kept::Kept;
pub use read::labelled::Labelled;
pub(crate) use read::row::RowReader;
pub use read::row::Scalar;
pub use read::stream::{
    Batch, read_examples, read_labelled, read_table, stream_examples, stream_labelled, stream_table,
};
#[cfg(feature = "arrow")]
#[doc(hidden)]
pub use text::header::find_columns;
pub use text::skipped::Skipped;
#[doc(hidden)]
pub use text::write::write_cell;
