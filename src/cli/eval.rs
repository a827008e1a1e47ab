//! `kbann eval`: scores an expert on labelled rows.

use std::path::PathBuf;

use super::data::{self, WeightedDataFlags};
use super::goal::GoalFlags;
use super::label::label_failure;
use super::predict::ThresholdFlag;
use super::terminal::FormatFlag;
use super::{Failure, Outcome, files, outcome};
use crate::evaluate::{Assessment, RiskScore};
use crate::present::AssessmentSummary;
use crate::table::{self, Labelled, ReadOptions, TableError};

/// Score a theory or a model on labelled rows
#[derive(clap::Args)]
pub struct Eval {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// Also give the figures for each value of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Also judge a `let`, or an input that is a number, as a ranking of the rows
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    /// Count this column's values for each answer, where they are outcomes and not the classes
    #[arg(long, value_name = "COLUMN")]
    #[arg(conflicts_with_all = ["label", "by", "score", "weight", "class_weight", "min_recall", "max_rate"])]
    outcome: Option<String>,
    #[command(flatten)]
    threshold: ThresholdFlag,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    goal: GoalFlags,
    #[command(flatten)]
    reading: WeightedDataFlags,
}

impl Eval {
    pub fn run(self) -> Outcome {
        let expert = self.threshold.apply(files::read_expert(&self.expert)?)?;
        if let Some(column) = &self.outcome {
            return outcome::tabulate(&expert, &self.data, &self.reading.flags().options(), column, &self.format);
        }
        let score = self.score.as_ref().map(|name| RiskScore::named(&expert, name)).transpose();
        let score = score.map_err(|error| Failure::WrongCall(format!("`--score`: {error}")))?;
        let goal =
            |all: &Assessment| self.goal.options().resolve_scored(&expert, &all.card.confusion).map_err(Failure::new);
        let mut all = Assessment::default();
        // A misspelt class is refused before a long table is read.
        goal(&all)?;
        let options = ReadOptions { by: self.by.clone(), ..self.reading.flags().options() };
        let assess = |Labelled { examples, by, .. }| {
            (examples.rows() > 0).then(|| Assessment::new(&expert, &examples, &by, score.as_ref()))
        };
        let add = |batch: Option<Assessment>| {
            batch.iter().for_each(|batch| all += batch);
            Ok::<_, TableError>(())
        };
        let skipped = table::stream_labelled(data::open(&self.data)?, expert.schema(), &options, assess, add)
            .map_err(|error| label_failure(&self.data, error, expert.schema(), &options))?;
        let confusion = &all.card.confusion;
        data::note_skipped(&self.data, skipped);
        data::require_weights(&self.data, confusion.rows(), skipped)?;
        data::require_labels(&self.data, confusion.rows())?;
        data::note_unanswered(confusion.unknown());
        let (goal, by, score) = (&goal(&all)?, self.by.as_deref(), score.as_ref());
        self.format.print(&AssessmentSummary { expert: &expert, assessment: &all, goal, by, score })
    }
}
