//! `kbann predict`: an answer for each row, as CSV.

use std::path::PathBuf;

use super::data::{self, DataFlags};
use super::files::{self, Destination};
use super::{Failure, Outcome, terminal};
use crate::model::{Expert, Threshold};
use crate::present::{self, Extras, PredictError};
use crate::table::ReadOptions;

/// Answer each row of a table
#[derive(clap::Args)]
pub struct Predict {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs
    data: PathBuf,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add which of a mixture's experts answered
    #[arg(long)]
    route: bool,
    /// Add the rules that decide each row
    #[arg(long)]
    reasons: bool,
    /// Add the truth of each named predicate
    #[arg(long)]
    predicates: bool,
    #[command(flatten)]
    threshold: ThresholdFlag,
    /// Copy these columns of the data
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    reading: DataFlags,
}

#[derive(clap::Args)]
pub struct ThresholdFlag {
    /// Answer a class wherever its probability is at least P; of two classes, true or the one that is not the default
    #[arg(long, value_name = "[CLASS=]P")]
    threshold: Option<String>,
}

impl ThresholdFlag {
    pub fn of(&self, expert: &Expert) -> Outcome<Option<Threshold>> {
        if self.threshold.is_some() && matches!(expert, Expert::Rules(_)) {
            terminal::note("a theory is certain of its answers, so `--threshold` changes none; train it first");
        }
        let parsed = self.threshold.as_ref().map(|text| Threshold::parse(text, expert)).transpose();
        parsed.map_err(|error| Failure::WrongCall(format!("`--threshold`: {error}")))
    }
}

impl Predict {
    pub fn run(self) -> Outcome {
        let destination = Destination::new(&self.output, &[&self.expert, &self.data])?;
        let expert = files::read_expert(&self.expert)?;
        if self.predicates && matches!(expert, Expert::Mixture(_)) && expert.theory().rules().len() == 0 {
            terminal::note("`--predicates` adds nothing for an integrated model; ask one of its theories");
        }
        let input = files::open(&self.data)?;
        let options = ReadOptions { keep: self.keep, ..self.reading.options() };
        let threshold = self.threshold.of(&expert)?;
        let extras = Extras {
            probabilities: self.proba,
            route: self.route,
            reasons: self.reasons,
            predicates: self.predicates,
            threshold,
        };
        let predicted = destination.fill(|output| {
            present::write_predictions(&expert, input, &options, &extras, output).map_err(|error| match error {
                PredictError::Read(error) => data::table_failure(&self.data, &error),
                PredictError::Write(error) => destination.failure(&error),
            })
        })?;
        data::note_skipped(&self.data, predicted.skipped);
        data::note_unanswered(predicted.without_answer);
        Ok(())
    }
}
