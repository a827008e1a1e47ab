//! `kbann check`

use std::path::PathBuf;

use super::{Outcome, files};

/// Report the errors in theories
#[derive(clap::Args)]
pub struct Check {
    #[arg(required = true, value_name = "THEORY")]
    theories: Vec<PathBuf>,
}

impl Check {
    pub fn run(self) -> Outcome {
        self.theories.iter().try_for_each(|path| files::read_theory(path).map(drop))
    }
}
