//! `kbann init`: a theory's declarations, drafted from a table.

use std::path::PathBuf;

use super::data::{self, DataFlags};
use super::files::Destination;
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::table;

/// Start a theory by declaring a table's columns
#[derive(clap::Args)]
#[command(mut_arg("label", |label| label.required(true).help("The column that the theory is to answer").help_heading(None)))]
pub struct Init {
    /// A table with the inputs and the label
    data: PathBuf,
    /// The `.rules` file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Replace that file if it holds something else
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    reading: DataFlags,
}

impl Init {
    pub fn run(self) -> Outcome {
        let destination = Destination::new(&self.output, Content::Theory, &[&self.data])?;
        let inferred = table::infer_schema(data::open(&self.data)?, &self.reading.options());
        let inferred = inferred.map_err(|error| data::table_failure(&self.data, &error))?;
        let draft = inferred.draft().ok_or_else(|| Failure::new("name the label column with `--label`"))?;
        destination.write_draft(&draft, self.force)
    }
}
