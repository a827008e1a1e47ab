//! `kbann eval`: scores an expert on labelled rows.

use std::path::PathBuf;

use super::data::{self, DataFlags};
use super::predict::ThresholdFlag;
use super::terminal::FormatFlag;
use super::{Outcome, files};
use crate::evaluate::Scorecard;
use crate::present::Scores;
use crate::table::{self, Examples, TableError};

/// Score a theory or a model on labelled rows
#[derive(clap::Args)]
pub struct Eval {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs and the label
    data: PathBuf,
    #[command(flatten)]
    threshold: ThresholdFlag,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: DataFlags,
}

impl Eval {
    pub fn run(self) -> Outcome {
        let expert = self.threshold.apply(files::read_expert(&self.expert)?)?;
        let mut card = Scorecard::default();
        let score = |batch: Examples| Scorecard::new(&expert, &batch);
        let add = |batch: Scorecard| {
            card += &batch;
            Ok::<_, TableError>(())
        };
        let skipped =
            table::stream_examples(data::open(&self.data)?, expert.schema(), &self.reading.options(), score, add)
                .map_err(|error| data::table_failure(&self.data, &error))?;
        data::note_skipped(&self.data, skipped);
        data::require_labels(&self.data, card.confusion.rows())?;
        data::note_unanswered(card.confusion.unknown());
        self.format.print(&Scores { expert: &expert, card: &card })
    }
}
