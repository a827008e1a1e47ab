//! `kbann diagnose`: shows which rules the data blames.

use std::path::PathBuf;

use super::data::WeightedDataFlags;
use super::goal::GoalFlags;
use super::terminal::FormatFlag;
use super::{Outcome, files};
use crate::present::Findings;
use crate::refine;

/// Show which rules the data blames, and the edit that would fix each
#[derive(clap::Args)]
pub struct Diagnose {
    /// A `.rules` file
    theory: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: WeightedDataFlags,
    #[command(flatten)]
    goal: GoalFlags,
}

impl Diagnose {
    pub fn run(self) -> Outcome {
        let theory = files::read_theory(&self.theory)?;
        theory.check_size("diagnose")?;
        let examples = self.reading.flags().read_examples(&self.data, theory.schema())?;
        let goal = self.goal.options().resolve(&theory.clone().into(), &examples)?;
        self.format.print(&Findings { theory: &theory, diagnosis: &refine::diagnose_for(&theory, &examples, &goal)? })
    }
}
