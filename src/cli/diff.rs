//! `kbann diff`: proves two theories the same, or shows a row on which they differ.

use std::path::PathBuf;

use super::terminal::FormatFlag;
use super::{Failure, Outcome, files};
use crate::analysis::{Equivalence, compare};
use crate::present::DiffSummary;

/// Prove that two theories always give the same answer, or show a row on which they do not
#[derive(clap::Args)]
pub struct Diff {
    /// A `.rules` file
    #[arg(value_name = "THEORY")]
    first: PathBuf,
    /// The `.rules` file to compare it with
    #[arg(value_name = "THEORY")]
    second: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
}

impl Diff {
    pub fn run(self) -> Outcome {
        let (first, second) = (files::read_theory(&self.first)?, files::read_theory(&self.second)?);
        let summary =
            DiffSummary { names: [first.source().name(), second.source().name()], verdict: compare(&first, &second) };
        match self.format.print(&summary) {
            // The exit code is the verdict, even if nobody reads the words.
            Ok(()) | Err(Failure::ClosedPipe) if summary.verdict != Equivalence::Same => Err(Failure::Reported),
            printed => printed,
        }
    }
}
