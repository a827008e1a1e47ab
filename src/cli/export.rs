//! `kbann export`: an expert as SQL, ONNX or DOT.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::files::{self, Destination};
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::export::{self, Dialect, SqlOptions};

/// Write an expert as an SQL query, an ONNX model or a Graphviz diagram
#[derive(clap::Args)]
pub struct Export {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// What to write
    #[arg(long, value_name = "FORMAT")]
    to: ExportFormat,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The engine that will run the query [default: duckdb]
    #[arg(long, ignore_case = true, help_heading = "SQL")]
    dialect: Option<Dialect>,
    /// The table that the query reads, such as `clients` or `crm.clients` [default: data]
    #[arg(long, value_name = "NAME", help_heading = "SQL")]
    table: Option<String>,
    /// Select these columns of the table after the answer
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = "SQL")]
    keep: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ExportFormat {
    /// A model that gives the answer and the probabilities
    Onnx,
    /// One query that gives a theory's answers
    Sql,
    /// The rule graph, or the network
    Dot,
}

impl Export {
    pub fn run(self) -> Outcome {
        if self.to != ExportFormat::Sql && (self.dialect.is_some() || self.table.is_some() || !self.keep.is_empty()) {
            return Err(Failure::WrongCall("`--dialect`, `--table` and `--keep` are for `--to sql`".into()));
        }
        let content = match self.to {
            ExportFormat::Onnx => Content::Onnx,
            ExportFormat::Sql => Content::Sql,
            ExportFormat::Dot => Content::Dot,
        };
        let destination = Destination::new(&self.output, content, &[&self.expert])?;
        if self.to == ExportFormat::Onnx && destination.is_standard_output() && io::stdout().is_terminal() {
            return Err(Failure::WrongCall("ONNX is not text: name a file with `-o`".into()));
        }
        let expert = files::read_expert(&self.expert)?;
        let exported = match self.to {
            ExportFormat::Onnx => expert.theory().check_size("export to ONNX").map(|()| export::onnx(&expert))?,
            ExportFormat::Dot => Ok(export::dot(&expert).into_bytes()),
            ExportFormat::Sql => {
                let SqlOptions { dialect, table, .. } = SqlOptions::default();
                let (dialect, table) = (self.dialect.unwrap_or(dialect), self.table.unwrap_or(table));
                export::sql(&expert, &SqlOptions { dialect, table, keep: self.keep }).map(String::into_bytes)
            }
        };
        destination
            .write(&exported.map_err(|error| Failure::in_file(&self.expert, &error).with_help(Some(error.help())))?)
    }
}
