//! `kbann lsp`

use std::io::{self, BufReader};

use super::{Failure, Outcome};
use crate::lsp::{self, Ending};

/// Serve an editor, by the Language Server Protocol on standard input and output
#[derive(clap::Args)]
pub struct Lsp {
    /// Some editors always pass this. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Outcome {
        match lsp::serve(BufReader::new(io::stdin()), io::stdout()) {
            Ok(Ending::Orderly) => Ok(()),
            Ok(Ending::Abrupt) => Err(Failure::new("the editor left without asking the server to shut down")),
            Err(error) => Err(Failure::new(format!("lost the editor: {error}"))),
        }
    }
}
