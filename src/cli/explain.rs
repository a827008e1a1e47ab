//! `kbann explain`: why one row got its answer.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::data::{self, InputFlags};
use super::predict::ThresholdFlag;
use super::terminal::{self, FormatFlag};
use super::{Failure, Outcome, files};
use crate::explain::explain;
use crate::present::count;
use crate::table::{self, Table, TableError};
use crate::theory::schema::Schema;

/// Say why one row got its answer
#[derive(clap::Args)]
pub struct Explain {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs
    data: PathBuf,
    /// The row, counting from 1 below the header, as `predict` does
    #[arg(long, value_name = "N", value_parser = row_number)]
    row: NonZeroUsize,
    /// Leave nothing out, and add what went on inside a model: its members, units and activations
    #[arg(long, conflicts_with = "format")]
    detail: bool,
    #[command(flatten)]
    threshold: ThresholdFlag,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: InputFlags,
}

fn row_number(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number: the first row below the header is 1")
}

/// Why the reading ended before the file did.
enum Stop {
    Found(Table, usize),
    Failed(TableError),
}

impl From<TableError> for Stop {
    fn from(error: TableError) -> Stop {
        Stop::Failed(error)
    }
}

impl Explain {
    pub fn run(self) -> Outcome {
        let expert = self.threshold.apply(files::read_expert(&self.expert)?)?;
        let (batch, row) = self.find_row(expert.schema())?;
        let explanation = explain(&expert, &batch, row);
        if self.detail { terminal::print(format_args!("{explanation:#}")) } else { self.format.print(&explanation) }
    }

    /// The batch that holds the row, and the row's index in it.
    fn find_row(&self, schema: &Schema) -> Outcome<(Table, usize)> {
        let mut passed = 0;
        let look = |batch: Table| match self.row.get() - 1 - passed {
            row if row < batch.rows() => Err(Stop::Found(batch, row)),
            _ => {
                passed += batch.rows();
                Ok(())
            }
        };
        match table::stream_table(data::open(&self.data)?, schema, &self.reading.options(), |it| it.table, look) {
            Err(Stop::Found(batch, row)) => Ok((batch, row)),
            Err(Stop::Failed(error)) => Err(data::table_failure(&self.data, &error)),
            Ok(_) => {
                let message = format!("there is no row {}: the table has {}", self.row, count(passed, "row"));
                Err(Failure::in_file(&self.data, message).with_help(Some("the header and empty rows do not count")))
            }
        }
    }
}
