//! `kbann show`: what is inside an expert.

use std::path::PathBuf;

use super::terminal::FormatFlag;
use super::{Outcome, files};
use crate::present::Outline;

/// Print a theory's checked form, or a model's units and strongest links
#[derive(clap::Args)]
pub struct Show {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// How many added links to print for each unit
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    #[command(flatten)]
    format: FormatFlag,
}

impl Show {
    pub fn run(self) -> Outcome {
        self.format.print(&Outline { expert: &files::read_expert(&self.expert)?, top: self.top })
    }
}
