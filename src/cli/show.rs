//! `kbann show`: what is inside an expert.

use std::path::PathBuf;

use super::terminal::FormatFlag;
use super::{Failure, Outcome, files};
use crate::present::Outline;

/// Print a theory's checked form, or what a model has learnt: each input's effect, its thresholds and its units
#[derive(clap::Args)]
pub struct Show {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// How many added links to print for each unit of a model [default: 5]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    format: FormatFlag,
}

impl Show {
    pub fn run(self) -> Outcome {
        let expert = &files::read_expert(&self.expert)?;
        if self.top.is_some() && expert.is_theory() {
            return Err(Failure::WrongCall("`--top` counts a model's added links, and a theory has none".into()));
        }
        self.format.print(&Outline { expert, top: self.top.unwrap_or(5) })
    }
}
