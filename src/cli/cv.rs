//! `kbann cv`: scores training on rows that it has not seen.

use std::path::PathBuf;

use clap::value_parser;

use super::data::{self, GroupedDataFlags};
use super::terminal::{self, FormatFlag};
use super::train::TrainFlags;
use super::{Outcome, files};
use crate::model::Expert;
use crate::present::{LearningCurve, RecipeScores};
use crate::train::{self, Recipe, Splits, TrainOptions};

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
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    training: TrainFlags,
    #[command(flatten)]
    reading: GroupedDataFlags,
}

impl Cv {
    pub fn run(self) -> Outcome {
        let theory = Expert::from(files::read_theory(&self.theory)?);
        let examples = self.reading.flags().read_examples(&self.data, theory.schema())?;
        let options = self.training.options()?;
        data::note_duplicates(&examples);
        data::note_rare_class(&examples, theory.schema(), self.folds as usize);
        let validate = |options: &TrainOptions, train_rows| {
            let splits = Splits { folds: self.folds as usize, repeats: self.repeats.into(), train_rows };
            terminal::with_progress("cross-validating", |bar| {
                train::cross_validate(&theory, &examples, options, splits, bar)
            })
        };
        let compare = |train_rows| -> Outcome<RecipeScores> {
            Ok(RecipeScores {
                validation: validate(&options, train_rows)?,
                recipe: options.recipe,
                rows: examples.rows(),
            })
        };
        if self.train_rows.is_empty() {
            return self.format.print(&compare(None)?);
        }
        let plain = TrainOptions { recipe: Recipe::Plain, daid: false, ..options.clone() };
        let point = |rows: usize| Ok((rows, compare(Some(rows))?, validate(&plain, Some(rows))?));
        self.format
            .print(&LearningCurve(self.train_rows.iter().map(|&rows| point(rows as usize)).collect::<Outcome<_>>()?))
    }
}
