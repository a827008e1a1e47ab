//! `kbann import`: a theory, from an SQL `CASE` or a decision table.

use std::path::{Path, PathBuf};

use super::data::{self, DataFlags};
use super::failure::FLAGS;
use super::files::{self, Destination};
use super::{Failure, Outcome, terminal};
use crate::cli::output::Content;
use crate::import::{self, ImportError, ImportOptions, Language, OpenData};
use crate::table::{Data, ReadOptions};

/// Write a theory from an SQL `CASE` or a decision table
#[derive(clap::Args)]
#[command(mut_arg("label", |label| label.help("The output's name [default: the `CASE`'s, or the answers' heading]").help_heading(None)))]
pub struct Import {
    /// SQL, or a decision table as xlsx or CSV
    file: PathBuf,
    /// A table whose columns the rules read, for their types and values
    #[arg(long)]
    data: Option<PathBuf>,
    /// The `.rules` file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Replace that file if it holds something else
    #[arg(long, requires = "output")]
    force: bool,
    /// The sheet that holds the decision table, in a workbook with several
    #[arg(long, value_name = "NAME")]
    rules_sheet: Option<String>,
    /// Write no `coalesce` for columns that have no gaps in the data; a later gap there may leave a row unanswered
    #[arg(long, requires = "data")]
    assume_complete: bool,
    #[command(flatten)]
    reading: DataFlags,
}

impl Import {
    pub fn run(self) -> Outcome {
        let Import { file, data, output, force, rules_sheet, assume_complete, reading } = self;
        let inputs: Vec<&Path> = std::iter::once(&*file).chain(data.as_deref()).collect();
        let destination = Destination::new(&output, Content::Theory, &inputs)?;
        let (name, contents, flags) = (files::name(&file), files::read_whole(&file)?, reading);
        let (language, reading) = (Language::of(&name, &contents), flags.options());
        let decimal = reading.decimal.filter(|_| language == Language::DecisionTable);
        if reading != (ReadOptions { label: reading.label.clone(), decimal, ..ReadOptions::default() }) {
            flags.require(data.as_deref(), "--data")?;
        }
        let storage = data.as_deref().map(data::storage).transpose()?;
        let open = storage.as_ref().map(|storage| move || Data::from(storage));
        let options = ImportOptions { reading, rules_sheet, assume_complete };
        let imported = import::import(&name, &contents, language, open.as_ref().map(|it| it as OpenData), &options);
        let imported = imported.map_err(|error| {
            let path = data.as_ref().filter(|_| matches!(error, ImportError::Data(_))).unwrap_or(&file);
            Failure::in_file(path, &error).with_help(error.help_with(FLAGS))
        })?;
        destination.write_draft(imported.theory.source().text(), force)?;
        imported.notes.iter().filter(|_| !destination.is_standard_output()).for_each(terminal::note);
        Ok(())
    }
}
