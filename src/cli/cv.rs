//! `kbann cv`: scores training on rows that it has not seen.

use std::path::{Path, PathBuf};

use clap::value_parser;

use super::data::{self, GroupedDataFlags};
use super::files::{self, Destination};
use super::output::Content;
use super::predict::UNWRITTEN_FORMATS;
use super::terminal::{self, FormatFlag};
use super::train::TrainFlags;
use super::{Failure, Outcome};
use crate::evaluate::GoalOptions;
use crate::model::Expert;
use crate::present::{LearningCurve, RecipeScores};
use crate::table::ReadOptions;
use crate::train::{self, Splits, TrainOptions};

/// Cross-validate training, beside the untrained theory
#[derive(clap::Args)]
pub struct Cv {
    /// A `.rules` file
    theory: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// How many parts to split the rows into; as many as there are rows is leave-one-out
    #[arg(long, default_value_t = Splits::default().folds as u32, value_parser = value_parser!(u32).range(2..))]
    folds: u32,
    /// How many times to split them afresh
    #[arg(long, default_value_t = Splits::default().repeats as u16, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// Draw a learning curve: train on so many rows of each fold, beside a plain network
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    train_rows: Vec<u32>,
    /// Train each fold only on rows that are earlier in this column of numbers or ISO dates
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Write each row's out-of-fold answer and probabilities, as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "train_rows")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    training: TrainFlags,
    #[command(flatten)]
    reading: GroupedDataFlags,
}

impl Cv {
    fn destination(&self, path: &Path) -> Outcome<Destination> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ["gz", "parquet", "pq", "xlsx", "xls"].iter().chain(&UNWRITTEN_FORMATS).any(|&other| extension == other) {
            return Err(Failure::in_file(path, "`cv` writes only CSV").with_help(Some("end the name in `.csv`")));
        }
        Destination::new(path, Content::Table, &[&self.theory, &self.data])
    }

    pub fn run(self) -> Outcome {
        let destination = self.predictions.as_ref().map(|path| self.destination(path)).transpose()?;
        let theory = Expert::from(files::read_theory(&self.theory)?);
        let reading = ReadOptions { time: self.time.clone(), ..self.reading.flags().options() };
        let labelled = data::read_labelled(&self.data, theory.schema(), &reading)?;
        let (examples, options) = (&labelled.examples, self.training.options()?);
        if self.time.is_none() {
            data::note_duplicates(examples);
        }
        data::note_rare_class(examples, theory.schema(), self.folds as usize);
        let validate = |options: &TrainOptions, train_rows| {
            let splits = Splits { folds: self.folds as usize, repeats: self.repeats.into(), train_rows };
            terminal::with_progress("cross-validating", |bar| match self.time {
                Some(_) => train::cross_validate_in_time(&theory, examples, &labelled.times, options, splits, bar),
                None => train::cross_validate(&theory, examples, options, splits, bar),
            })
        };
        let compare = |train_rows| -> Outcome<RecipeScores> {
            let validation = validate(&options, train_rows)?;
            Ok(RecipeScores {
                goal: options.goal.resolve_scored(&theory, &validation.pooled_untrained()).map_err(Failure::new)?,
                validation,
                recipe: options.recipe,
                rows: examples.rows(),
                start: theory.clone(),
                time: self.time.clone(),
            })
        };
        if let Some(destination) = destination {
            let scores = compare(None)?;
            destination.write(&scores.predictions(&labelled))?;
            return self.format.print_beside(&destination, &scores);
        }
        if self.train_rows.is_empty() {
            return self.format.print(&compare(None)?);
        }
        // The plain network shows what the rules are worth, so it does not fall back on them.
        let has_goal = !theory.goal().is_empty() || options.goal != GoalOptions::default();
        let goal = if has_goal { options.goal.clone() } else { GoalOptions::plain_accuracy() };
        let plain = TrainOptions { goal, ..options.as_plain() };
        let point = |rows: usize| Ok((rows, compare(Some(rows))?, validate(&plain, Some(rows))?));
        self.format
            .print(&LearningCurve(self.train_rows.iter().map(|&rows| point(rows as usize)).collect::<Outcome<_>>()?))
    }
}
