//! `kbann cv`: scores training on rows that it has not seen.

use std::path::PathBuf;

use clap::value_parser;

use super::data::DataFlags;
use super::terminal::{self, FormatFlag};
use super::train::TrainFlags;
use super::{Outcome, files};
use crate::model::Expert;
use crate::present::Comparison;
use crate::train::{self, Splits};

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
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    training: TrainFlags,
    #[command(flatten)]
    reading: DataFlags,
}

impl Cv {
    pub fn run(self) -> Outcome {
        let theory = Expert::from(files::read_theory(&self.theory)?);
        let examples = self.reading.read_examples(&self.data, theory.schema())?;
        let options = self.training.options();
        let splits = Splits { folds: self.folds as usize, repeats: self.repeats.into() };
        let validation = terminal::with_progress("cross-validating", |progress| {
            train::cross_validate(&theory, &examples, &options, splits, progress)
        })?;
        self.format.print(&Comparison { validation: &validation, recipe: options.recipe, rows: examples.rows() })
    }
}
