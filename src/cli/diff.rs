//! `kbann diff`: proves two theories the same or shows a row on which they differ, or counts the changes on a table.

use std::path::{Path, PathBuf};

use super::data::{self, DataFlags};
use super::outcome::outcome_failure;
use super::terminal::FormatFlag;
use super::{Failure, Outcome, files};
use crate::analysis::{Equivalence, compare};
use crate::evaluate::Changes;
use crate::model::Expert;
use crate::present::{ChangeSummary, DiffSummary, Figures, GoalDifference};
use crate::theory::diagnostic::OptionNames;

/// Prove that two theories always give the same answer, or count the rows of a table whose answer changes
#[derive(clap::Args)]
pub struct Diff {
    /// A `.rules` file; with `--data`, also a model file
    #[arg(value_name = "OLD")]
    first: PathBuf,
    /// The one to compare it with
    #[arg(value_name = "NEW")]
    second: PathBuf,
    /// Count the rows of this table whose answer changes, by old answer, new answer and label
    #[arg(long, value_name = "DATA")]
    data: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: DataFlags,
}

/// The label is read as a kept column, since its values need not be classes.
const FLAGS: OptionNames =
    OptionNames(|option, value| super::failure::FLAGS.0(if option == "keep" { "label" } else { option }, value));

impl Diff {
    pub fn run(self) -> Outcome {
        self.reading.require(self.data.as_deref(), "--data")?;
        let experts = [&self.read(&self.first)?, &self.read(&self.second)?];
        let names = [&self.first, &self.second].map(|path| files::name(path));
        let (names, goals) = (names.each_ref().map(String::as_str), GoalDifference::between(experts));
        let Some(path) = &self.data else {
            let summary = DiffSummary { names, verdict: compare(experts[0].theory(), experts[1].theory()), goals };
            return self.conclude(&summary, summary.verdict == Equivalence::Same);
        };
        let changes = Changes::read(experts, &data::storage(path)?, &self.reading.options())
            .map_err(|error| outcome_failure(path, &error, FLAGS))?;
        data::note_skipped(path, changes.skipped);
        if changes.rows == 0 {
            return Err(Failure::in_file(path, "there are no rows to compare the answers on"));
        }
        let are_same = changes.changed() == 0;
        self.conclude(&ChangeSummary { names, changes, goals }, are_same)
    }

    fn read(&self, path: &Path) -> Outcome<Expert> {
        let expert = files::read_expert(path)?;
        if self.data.is_none() && !expert.is_theory() {
            let failure = Failure::in_file(path, "this is a model, and only theories can be proved the same");
            return Err(failure.with_help(Some("compare the answers on a table, with `--data`")));
        }
        Ok(expert)
    }

    /// The exit code is the verdict, even if nobody reads the words.
    fn conclude(&self, summary: &impl Figures, are_same: bool) -> Outcome {
        match self.format.print(summary) {
            Ok(()) | Err(Failure::ClosedPipe) if !are_same => Err(Failure::Reported),
            printed => printed,
        }
    }
}
