//! `kbann train`: fits a model to labelled rows.

use std::num::NonZeroU16;
use std::path::PathBuf;

use super::Outcome;
use super::data::GroupedDataFlags;
use super::files::{self, Destination};
use super::goal::GoalFlags;
use super::terminal::{self, FormatFlag};
use crate::cli::output::Content;
use crate::present::TrainingSummary;
use crate::train::{self, Recipe, TrainOptions};

/// Train a theory on labelled rows
#[derive(clap::Args)]
pub struct Train {
    /// A `.rules` file, or a model to go on from
    #[arg(value_name = "THEORY|MODEL")]
    start: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    training: TrainFlags,
    #[command(flatten)]
    reading: GroupedDataFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainFlags {
    /// How to train
    #[arg(long, value_enum, default_value_t)]
    recipe: Recipe,
    /// Start from the weights that DAID suggests
    #[arg(long)]
    daid: bool,
    /// The first weight of each antecedent [default: 2 for `network`, 4 for `classic`]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    omega: Option<f32>,
    /// The learning rate [default: 0.05 for `network` and `plain`, 0.5 for `classic`]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    rate: Option<f32>,
    /// How strongly the weights are held back [default: 1 for `network` and `plain`, 0 for `classic`]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    penalty: Option<f32>,
    /// Hidden units that come from no rule [default: 0 for `network` and `classic`, 16 for `plain`]
    #[arg(long, value_name = "N")]
    hidden: Option<u16>,
    /// The rows for one step of `network` or `plain`
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroU16>,
    /// The passes over the rows of `network`, `classic` or `plain`
    #[arg(long, value_name = "N")]
    epochs: Option<NonZeroU16>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = TrainOptions::default().seed)]
    seed: u64,
    #[command(flatten)]
    goal: GoalFlags,
}

impl TrainFlags {
    pub fn options(&self) -> Outcome<TrainOptions> {
        let options = TrainOptions {
            recipe: self.recipe,
            daid: self.daid,
            goal: self.goal.options(),
            omega: self.omega,
            rate: self.rate,
            penalty: self.penalty,
            hidden: self.hidden.map(usize::from),
            batch: self.batch.map(|batch| batch.get().into()),
            epochs: self.epochs.map(|epochs| epochs.get().into()),
            seed: self.seed,
        };
        options.validate()?;
        Ok(options)
    }
}

impl Train {
    pub fn run(self) -> Outcome {
        let destination = Destination::new(&self.output, Content::Model, &[&self.start, &self.data])?;
        let start = files::read_expert(&self.start)?;
        let examples = self.reading.flags().read_examples(&self.data, start.schema())?;
        let options = self.training.options()?;
        let trained =
            terminal::with_progress("training", |progress| train::train(&start, &examples, &options, progress))?;
        destination.write(&trained.expert.to_bytes())?;
        self.format.print_beside(&destination, &TrainingSummary::new(&trained, options.recipe, &examples))
    }
}
