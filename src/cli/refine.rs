//! `kbann refine`: writes better rules, from a theory or from a trained network.

use std::path::PathBuf;

use super::data::GroupedDataFlags;
use super::files::Destination;
use super::goal::GoalFlags;
use super::terminal::{self, FormatFlag};
use super::{Failure, Outcome, files};
use crate::cli::output::Content;
use crate::evaluate::{Confusion, GoalOptions};
use crate::model::Expert;
use crate::present::{ExtractionSummary, RefinementSummary};
use crate::refine;
use crate::table::Examples;

/// Correct a theory's rules from data, or read rules off a trained network
#[derive(clap::Args)]
pub struct Refine {
    /// A `.rules` file, or a trained model
    theory: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// The `.rules` file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Chooses the folds; the same seed gives the same rules
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: GroupedDataFlags,
    #[command(flatten)]
    goal: GoalFlags,
}

impl Refine {
    pub fn run(self) -> Outcome {
        let destination = Destination::new(&self.output, Content::Theory, &[&self.theory, &self.data])?;
        let expert = files::read_expert(&self.theory)?;
        expert.theory().check_size("refine")?;
        let examples = self.reading.flags().read_examples(&self.data, expert.schema())?;
        match &expert {
            rules if rules.is_theory() => self.correct(rules, &examples, &destination),
            _ if examples.groups.is_some() => {
                Err(Failure::WrongCall("`--group` keeps rows in one fold, and none are drawn for a model".into()))
            }
            _ if self.goal.options() != GoalOptions::default() => Err(Failure::WrongCall(
                "rules that are read off a model imitate its answers, so give the goal to `kbann train`".into(),
            )),
            model => self.read_off(model, &examples, &destination),
        }
    }

    fn correct(&self, rules: &Expert, examples: &Examples, destination: &Destination) -> Outcome {
        let (written, goal) = (rules.theory(), self.goal.options().resolve(rules, examples)?);
        let refined = terminal::with_progress("refining", |progress| {
            refine::refine_for(written, examples, &goal, self.seed, progress)
        })?;
        destination.write(refined.refinement.theory.source().text().as_bytes())?;
        let new_name = &self.output.display().to_string();
        self.format.print_beside(destination, &RefinementSummary { written, refined: &refined, new_name })
    }

    fn read_off(&self, model: &Expert, examples: &Examples, destination: &Destination) -> Outcome {
        let extraction = refine::extract(model, examples, self.seed)?.ok_or_else(|| {
            Failure::in_file(&self.theory, "this model holds no network to read rules off")
                .with_help(Some("give the `.rules` file, or a model from `kbann train --recipe network`"))
        })?;
        if !model.members().is_empty() && extraction.source == refine::RuleSource::Weights {
            terminal::note(
                "this model has several members: the rules are read off the network nearest its theory, \
                 and fitted to the whole model's answers",
            );
        }
        destination.write(extraction.theory.source().text().as_bytes())?;
        let (schema, model) = (model.schema(), Confusion::of(examples, &model.answers(&examples.table)));
        self.format.print_beside(destination, &ExtractionSummary { extraction: &extraction, model, schema })
    }
}
