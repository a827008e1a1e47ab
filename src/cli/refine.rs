//! `kbann refine`: writes better rules, from a theory or from a trained model.

use std::path::PathBuf;

use super::data::GroupedDataFlags;
use super::edits::EditFlags;
use super::files::Destination;
use super::goal::GoalFlags;
use super::terminal::{self, FormatFlag};
use super::{Failure, Outcome, files};
use crate::cli::output::Content;
use crate::evaluate::{Confusion, GoalOptions};
use crate::model::Expert;
use crate::present::{ExtractionSummary, RefinementSummary, ScoreSummary};
use crate::refine::{self, ScoreError};
use crate::table::Examples;

/// Correct a theory's rules from data, or fit rules to a trained model
#[derive(clap::Args)]
pub struct Refine {
    /// A `.rules` file, or a trained model
    theory: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// The `.rules` file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write a score instead: whole points on at most ten conditions, a cut-off, and the risk at each total
    #[arg(long, conflicts_with_all = ["max_edits", "only"])]
    as_score: bool,
    /// Chooses the folds; the same seed gives the same rules
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    edits: EditFlags,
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
            rules if rules.is_theory() && self.as_score => self.score(rules, &examples, &destination),
            _ if self.as_score => {
                Err(Failure::WrongCall("`--as-score` starts from a theory: give the `.rules` file".into()))
            }
            rules if rules.is_theory() => self.correct(rules, &examples, &destination),
            _ if self.edits.options().limits_edits() => Err(Failure::WrongCall(
                "`--max-edits` and `--only` limit the edits to a theory, and a model's rules are written afresh".into(),
            )),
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
        let options = refine::RefineOptions { seed: self.seed, ..self.edits.options() };
        let refined = terminal::with_progress("refining", |progress| {
            refine::refine_for(written, examples, &goal, &options, progress)
        })?;
        destination.write(refined.refinement.theory.source().text().as_bytes())?;
        let new_name = &self.output.display().to_string();
        self.format.print_beside(destination, &RefinementSummary { written, refined: &refined, new_name })
    }

    fn score(&self, rules: &Expert, examples: &Examples, destination: &Destination) -> Outcome {
        let goal = self.goal.options().resolve(rules, examples)?;
        let score = terminal::with_progress("scoring", |progress| {
            refine::points_score(rules.theory(), examples, &goal, self.seed, progress)
        });
        let score = score.map_err(|error| match error {
            ScoreError::Goal(error) => error.into(),
            ScoreError::Theory(rejected) => rejected.into(),
            ScoreError::Classes(_) | ScoreError::TooLarge(_) => Failure::in_file(&self.theory, error),
            ScoreError::AbsentClass(_) | ScoreError::NoCondition => Failure::in_file(&self.data, error),
        })?;
        destination.write(score.theory.source().text().as_bytes())?;
        self.format.print_beside(destination, &ScoreSummary(&score))
    }

    fn read_off(&self, model: &Expert, examples: &Examples, destination: &Destination) -> Outcome {
        let extraction = refine::extract(model, examples, self.seed)?;
        let extraction =
            extraction.ok_or_else(|| Failure::in_file(&self.data, "this table lacks the model's columns"))?;
        destination.write(extraction.theory.source().text().as_bytes())?;
        let (schema, model) = (model.schema(), Confusion::of(examples, &model.answers(&examples.table)));
        self.format.print_beside(destination, &ExtractionSummary { extraction: &extraction, model, schema })
    }
}
