//! `kbann diagnose`: shows which rules the data blames.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::data::WeightedDataFlags;
use super::edits::EditFlags;
use super::files::Destination;
use super::goal::GoalFlags;
use super::terminal::{self, FormatFlag};
use super::{Failure, Outcome, files};
use crate::present::{Findings, count};
use crate::refine;
use crate::theory::Theory;

/// Show which rules the data blames, and the edit that would fix each
#[derive(clap::Args)]
pub struct Diagnose {
    /// A `.rules` file
    theory: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// Rewrite the theory with this finding, or else the first, then report what is left
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    fix: Option<NonZeroUsize>,
    #[command(flatten)]
    edits: EditFlags,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: WeightedDataFlags,
    #[command(flatten)]
    goal: GoalFlags,
}

impl Diagnose {
    pub fn run(self) -> Outcome {
        let destination = self.fix.map(|_| Destination::in_place(&self.theory)).transpose()?;
        let mut theory = files::read_theory(&self.theory)?;
        theory.check_size("diagnose")?;
        let examples = self.reading.flags().read_examples(&self.data, theory.schema())?;
        let goal = self.goal.options().resolve(&theory.clone().into(), &examples)?;
        let diagnose = |theory: &Theory| refine::diagnose_for(theory, &examples, &goal, &self.edits.options());
        let mut diagnosis = diagnose(&theory)?;
        if let Some((number, destination)) = self.fix.zip(destination) {
            let finding = diagnosis.findings.get(number.get() - 1).ok_or_else(|| {
                let findings = count(diagnosis.findings.len(), "finding");
                Failure::in_file(&self.theory, format!("there is no finding {number}: these rows give {findings}"))
                    .with_help(Some("leave out `--fix` to see the findings, with their numbers"))
            })?;
            theory = finding.apply(&theory)?.into();
            destination.write(theory.source().text().as_bytes())?;
            terminal::note(format_args!(
                "{}: applied finding {number}: {}",
                theory.source().name(),
                finding.diagnostic.message
            ));
            if destination.is_standard_output() {
                return Ok(());
            }
            diagnosis = diagnose(&theory)?;
        }
        self.format.print(&Findings { theory: &theory, diagnosis: &diagnosis })
    }
}
