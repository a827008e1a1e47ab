//! `kbann completions`: a script that teaches a shell the commands and flags.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Outcome, terminal};

/// Print a script that completes kbann's commands in a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "kbann", &mut script);
        terminal::print(String::from_utf8_lossy(&script))
    }
}
